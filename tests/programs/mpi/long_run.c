// Faults that are followed by far more calls than the ring holds: long_run VARIANT [fixed].
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static int rank, size, faulty;
static int in[64], out[64];

static void correct_calls(int count) {
    for (int step = 0; step < count; ++step) {
        MPI_Bcast(in, 1, MPI_INT, step % size, MPI_COMM_WORLD);
        MPI_Allreduce(in, out, 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    }
}

static void in_the_middle(void) {
    correct_calls(30000);
    const MPI_Op op = faulty && rank == 1 ? MPI_MIN : MPI_SUM;
    MPI_Allreduce(in, out, 1, MPI_INT, op, MPI_COMM_WORLD);  // in_the_middle
    correct_calls(30000);
}

// Sizes that never repeat fill the archive, so only the digests can place the fault.
static void irregular(void) {
    srand(1);
    for (int step = 0; step < 90000; ++step) {
        const MPI_Op op = faulty && rank == 1 && step == 50000 ? MPI_MIN : MPI_SUM;
        MPI_Allreduce(in, out, 1 + rand() % 64, MPI_INT, op, MPI_COMM_WORLD);  // irregular
    }
}

static void communicators(int count, int wrong_one) {
    for (int made = 0; made < count; ++made) {
        MPI_Comm own;
        MPI_Comm_dup(MPI_COMM_WORLD, &own);
        const MPI_Op op = faulty && rank == 1 && made == wrong_one ? MPI_MIN : MPI_SUM;
        MPI_Allreduce(in, out, 1, MPI_INT, op, own);  // communicators
        MPI_Comm_free(&own);
    }
}

// Legal, but the ranks' records differ at a place for which only the digests are left.
static void packed_on_one_side(void) {
    srand(1);
    for (int step = 0; step < 90000; ++step) {
        const int count = 1 + rand() % 64, packs = rank == 0 && step == 50000;
        MPI_Bcast(in, packs ? count * sizeof(int) : count, packs ? MPI_PACKED : MPI_INT, 0, MPI_COMM_WORLD);
    }
}

static void files(int count) {
    char name[32];
    snprintf(name, sizeof name, "file%d", rank);
    for (int made = 0; made < count; ++made) {
        MPI_File file;
        MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
        MPI_File_close(&file);
    }
}

static void print_peak_kibibytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char* variant = argv[1];
    faulty = argc == 2 && strcmp(variant, "memory") != 0;
    if (!strcmp(variant, "in_the_middle")) in_the_middle();
    if (!strcmp(variant, "irregular")) irregular();
    if (!strcmp(variant, "packed_on_one_side")) packed_on_one_side();
    if (!strcmp(variant, "early_communicator")) communicators(12000, 5);
    if (!strcmp(variant, "middle_communicator")) communicators(12000, 6000);
    if (!strcmp(variant, "churn")) {
        communicators(atoi(argv[2]), -1);
        files(atoi(argv[3]));
        print_peak_kibibytes();
    }
    if (!strcmp(variant, "memory")) {
        irregular();
        communicators(1000000, -1);
        print_peak_kibibytes();
    }
    return MPI_Finalize();
}
