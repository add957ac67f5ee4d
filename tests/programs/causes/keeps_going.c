/* Rank 0 waits for ranks that never stop making calls, and so are nearly always found inside one. */
#include <mpi.h>
#include <string.h>

static char block[1 << 22], other[sizeof block];

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm workers;
    MPI_Comm_split(MPI_COMM_WORLD, rank > 0, 0, &workers);
    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "state.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    while (rank > 0 && strcmp(argv[1], "reduces") == 0) {
        MPI_Allreduce(block, other, sizeof block, MPI_BYTE, MPI_BOR, workers); /* reduces */
    }
    while (rank == 1 && strcmp(argv[1], "writes") == 0) {
        MPI_File_write_at(file, 0, block, sizeof block, MPI_BYTE, MPI_STATUS_IGNORE); /* writes */
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_close(&file);
    return MPI_Finalize();
}
