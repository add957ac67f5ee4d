/* A job for several hosts. The last rank is the odd one, in the ways that the first argument names. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "all_started.h"

int main(int argc, char** argv) {
    int rank = 0, size = 0, go = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    wait_until_all_started(rank, size);
    const char* way = argv[1];
    const int odd = rank == size - 1;
    MPI_Barrier(MPI_COMM_WORLD);  // last
    if (odd) printf("OWN=%s\n", getenv("OWN") ? getenv("OWN") : "");
    fflush(stdout);
    while (strstr(way, "works") && !go) {
        usleep(20000);
        go = rank == 0 && access("go", F_OK) == 0;
        MPI_Allreduce(MPI_IN_PLACE, &go, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);  // works
    }
    if (odd && strcmp(way, "dies") == 0) {
        usleep(500000);
        raise(SIGKILL);
    }
    if (odd && strcmp(way, "sleeps") == 0) pause();                                                     // sleeps
    if (!odd || !strstr(way, "skips")) MPI_Allreduce(&rank, &go, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // skipped
    return MPI_Finalize();
}
