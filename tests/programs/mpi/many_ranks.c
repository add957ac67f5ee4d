// A token goes down a line of ranks until one waits for the wrong tag. Each later rank then waits for another.
#include <mpi.h>

int main(int argc, char** argv) {
    int rank, size, token = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank > 0) MPI_Recv(&token, 1, MPI_INT, rank - 1, rank == 41, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // culprit
    if (rank < size - 1) MPI_Send(&token, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
