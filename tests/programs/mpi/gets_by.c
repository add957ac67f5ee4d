// Two ranks disagree on a root, which small messages let pass. Then both are in one correct call for seconds.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static int copy_slowly(MPI_Comm old, int key, void* state, void* value, void* copy, int* copied) {
    sleep(3);
    *copied = 0;
    return MPI_SUCCESS;
}

int main(int argc, char** argv) {
    int rank, key;
    MPI_Comm copy;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(copy_slowly, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
    MPI_Scatter((int[]){0, 0}, 1, MPI_INT, &key, 1, MPI_INT, rank, MPI_COMM_WORLD);  // culprit
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
    if (rank == 0) puts("finished");
    return MPI_Finalize();
}
