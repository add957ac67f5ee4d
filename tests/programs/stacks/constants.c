// Faults that are seen rightly only if the ABI's constants are known. The first argument names one.
#include <mpi.h>
#include <string.h>

int main(int argc, char** argv) {
    int rank = 0, level = 0, value = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(argv[1], "modes") == 0) {
        MPI_File file;
        const int mode = MPI_MODE_CREATE | (rank == 0 ? MPI_MODE_WRONLY : MPI_MODE_RDWR);
        if (MPI_File_open(MPI_COMM_WORLD, "data", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS) MPI_File_close(&file);
    }
    if (strcmp(argv[1], "any_tag") == 0) {
        if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
        for (int turn = 0; rank == 1 && turn < 2; ++turn) {
            MPI_Recv(&value, 1, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // any_tag
        }
    }
    return MPI_Finalize();
}
