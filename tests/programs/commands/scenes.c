// Small jobs for the commands and formats to show. The argument picks one; with none, the job is clean.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
    const char* scene = argc > 1 ? argv[1] : "";
    int rank = 0;
    int size = 0;
    int item = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (strcmp(scene, "gate") == 0 && rank == 1) {
        while (access("gate", F_OK) != 0) usleep(20000);  // at the gate
    }
    MPI_Barrier(MPI_COMM_WORLD);  // first barrier

    if (strcmp(scene, "ring") == 0) {
        MPI_Recv(&item, 1, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // receive
    }
    // The ranks part ways once, at step 50.
    for (int step = 0; strcmp(scene, "loop") == 0 && step < atoi(argv[2]); ++step) {
        MPI_Op operation = step == 50 && rank == 1 ? MPI_MAX : MPI_SUM;
        MPI_Allreduce(MPI_IN_PLACE, &item, 1, MPI_INT, operation, MPI_COMM_WORLD);  // reduction
        MPI_Bcast(&item, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
    if (strcmp(scene, "unread") == 0 && rank == 1) {
        MPI_Send(&item, 1, MPI_INT, 0, 7, MPI_COMM_WORLD);  // unread
    }
    MPI_Finalize();
    return strcmp(scene, "fail") == 0 ? 3 : 0;
}
