// A library that calls its user back, and leaves a request of its own open.
#include <mpi.h>

void solver_iterate(void (*monitor)(void)) {
    monitor();  // callback
    MPI_Barrier(MPI_COMM_WORLD);
}

void solver_announce(void) {
    static int value;
    MPI_Request request;
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): that is what it is for
    MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
}  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
