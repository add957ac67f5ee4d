// Rank 0 finds MPI_Allreduce by asking the MPI library for it. With an argument, it reduces by another operation.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char** argv) {
    int rank, value = 1;
    Dl_info library;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &library);
    __typeof__(&MPI_Allreduce) reduce = MPI_Allreduce;
    if (rank == 0) reduce = dlsym(dlopen(library.dli_fname, RTLD_NOW), "MPI_Allreduce");
    reduce(MPI_IN_PLACE, &value, 1, MPI_INT, argc > 1 && rank == 0 ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);  // culprit
    return MPI_Finalize();
}
