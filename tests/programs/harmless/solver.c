// A module for loads_modules.c, built for a real MPI or, with SERIAL, for serial_mpi.c.
#include <stdio.h>

#ifdef SERIAL
enum { MPI_COMM_WORLD = 1 };
int MPI_Init(int* argc, char*** argv);
int MPI_Comm_rank(int comm, int* rank);
int MPI_Barrier(int comm);
int MPI_Finalize(void);
#else
#include <mpi.h>
#endif

static int rank = -1;

int start(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    printf("rank %d\n", rank);
    return fflush(stdout);
}

// At -O2 these two jump to MPI, and leave no trace of this module on the stack.
int step(void) { return MPI_Barrier(MPI_COMM_WORLD); }
int finish(void) { return MPI_Finalize(); }

#ifndef SERIAL
int disagree(void) {
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, rank == 1 ? MPI_MAX : MPI_SUM, MPI_COMM_WORLD);  // culprit
    return 0;
}
#endif
