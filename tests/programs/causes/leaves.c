/* Rank 1 leaves the job, or stays away from it, in the way that the first argument names. */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char* way;
static int is(const char* name) { return strcmp(way, name) == 0; }

static void converge(void) {
    for (volatile double residual = 1; residual > 0;) residual += 1;  // computes
}

static void read_settings(void) {
    char first = 0;
    mkfifo("settings.fifo", 0600);
    if (read(open("settings.fifo", O_RDWR), &first, 1) < 0) exit(2);  // blocked
}

static void leave(void) {
    int* volatile nowhere = (int*)16;
    usleep(200000);
    if (is("computes")) converge();
    if (is("blocked")) read_settings();
    if (is("crashes")) *nowhere = 1;
    if (is("crashes-in-call")) MPI_Send(nowhere, 4, MPI_INT, 0, 0, MPI_COMM_WORLD);  // crashes-in-call
    if (is("killed")) raise(SIGKILL);
    if (is("terminated")) raise(SIGTERM);
    if (is("aborts")) MPI_Abort(MPI_COMM_WORLD, 7);  // aborts
    if (is("exits")) exit(3);                        // exits
    if (is("vanishes")) _exit(4);
    if (is("bad-argument")) MPI_Send(&way, 1, MPI_INT, 99, 0, MPI_COMM_WORLD);  // bad-argument
}

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    way = argv[1];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    // The launcher passes SIGTERM on to the rest too soon for a loaded machine to tell who had it first.
    if (is("terminated") && rank != 1) signal(SIGTERM, SIG_IGN);
    MPI_Barrier(MPI_COMM_WORLD);  // last
    if (rank == 1) leave();
    MPI_Allreduce(MPI_IN_PLACE, &rank, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // waits
    return MPI_Finalize();
}
