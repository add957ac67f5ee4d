// A stand-in for MPI, as serial builds of solvers ship. It has no profiling names, and says what reaches it.
#include <stdio.h>

static int reached(const char* name) {
    printf("stub: %s\n", name);
    return fflush(stdout);
}

int MPI_Init(int* argc, char*** argv) { return reached(__func__); }
int MPI_Barrier(int comm) { return reached(__func__); }
int MPI_Finalize(void) { return reached(__func__); }

int MPI_Comm_rank(int comm, int* rank) {
    *rank = 0;
    return reached(__func__);
}
