// A header-only wrapper.
#pragma once

#include <mpi.h>

static inline int team_sum(int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // wrapped
    return value;
}

static inline void team_share(int* values, int count) {
    MPI_Bcast(values, count, MPI_INT, 0, MPI_COMM_WORLD);
}  // shared
