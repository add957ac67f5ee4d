// An error handler throws through the wrapper. The calls after that must still be recorded, at their own lines.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstdio>

namespace {

struct Failure {};

void throw_failure(MPI_Comm* /*unused*/, int* /*unused*/, ...) { throw Failure{}; }

template <class Number>
void reduce(Number value, MPI_Op operation) {
    Number result;
    MPI_Allreduce(&value, &result, 1, MPI_INT, operation, MPI_COMM_WORLD);  // culprit
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_failure, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    try {
        MPI_Send(&rank, 1, MPI_INT, 99, 0, MPI_COMM_SELF);
    } catch (const Failure&) {
        std::puts("caught");
    }
    reduce(rank, rank == 1 ? MPI_MAX : MPI_SUM);
    return MPI_Finalize();
}
