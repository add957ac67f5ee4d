// The cheapest MPI calls, on two ranks.
#include <mpi.h>

#include "compare.h"

enum { CALLS = 50, PAIRS = 2001 };

void fortran_allreduces(int count);

static int rank;
static double in = 1, out;

static void allreduce(int through) {
    for (int call = 0; call < CALLS; ++call) MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// No two calls in a row of thousands are alike, though the size stays the same.
static void unrepeated(int through) {
    static int tag;
    for (int call = 0; call < CALLS; ++call, tag = (tag + 1) % 30000) {
        MPI_Sendrecv(&in, 1, MPI_DOUBLE, !rank, tag, &out, 1, MPI_DOUBLE, !rank, tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void nonblocking(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Request requests[2];
        MPI_Irecv(&out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&in, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static void sendrecv(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Sendrecv(&in, 1, MPI_DOUBLE, !rank, 0, &out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void barrier(int through) {
    for (int call = 0; call < CALLS; ++call) MPI_Barrier(MPI_COMM_WORLD);
}

static void fortran(int through) { fortran_allreduces(CALLS); }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1) {
        compare("allreduce", allreduce, CALLS, PAIRS);
        compare("sendrecv", sendrecv, CALLS, PAIRS);
        compare("barrier", barrier, CALLS, PAIRS);
        compare("fortran", fortran, CALLS, PAIRS);
        compare("nonblocking", nonblocking, CALLS, PAIRS);
        compare("unrepeated", unrepeated, CALLS, PAIRS);
    }
    return MPI_Finalize();
}
