// A small job for any stack. Its last rank is the odd one, in the way that the first argument names.
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
    int rank = 0, size = 0, value = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const char* way = rank == size - 1 ? argv[1] : "";
    MPI_Barrier(MPI_COMM_WORLD);
    // It has started no child, so none must be found.
    printf("pid %d, %s\n", (int)getpid(), waitpid(-1, NULL, WNOHANG) < 0 ? "childless" : "with a child");
    fflush(stdout);
    if (strcmp(way, "dies") == 0) {
        usleep(300000);
        *(volatile int*)NULL = 0;
    }
    if (strcmp(way, "sleeps") == 0) pause();  // sleeps
    const MPI_Op operation = strcmp(way, "differs") == 0 ? MPI_MAX : MPI_SUM;
    if (strcmp(way, "skips") != 0) MPI_Allreduce(&rank, &value, 1, MPI_INT, operation, MPI_COMM_WORLD);  // reduces
    return MPI_Finalize();
}
