/* A call fails on rank 1 only. With a second argument the ranks agree on the outcome, which is legal. */
#include <hdf5.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int rank;

static int open_mpi_file(void) {
    MPI_File file;
    const int mode = rank == 1 ? MPI_MODE_RDONLY : MPI_MODE_CREATE | MPI_MODE_RDWR;
    const char* name = rank == 1 ? "missing.bin" : "present.bin";
    return MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file) || MPI_File_close(&file);  // mpi-file
}

static int receive_too_much(void) {
    int values[4] = {0};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(values, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
    return rank == 1 && MPI_Recv(values, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // truncated
}

static int open_hdf5_file(void) {
    if (rank != 1) return 0;
    return H5Fopen("missing.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0;  // hdf5-file
}

static int open_locked_file(void) {
    hid_t file = -1;
    if (rank == 0) file = H5Fcreate("shared.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);  // holder
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) file = H5Fopen("shared.h5", H5F_ACC_RDONLY, H5P_DEFAULT);  // locked
    return rank == 1 && file < 0;
}

/* The selection of rank 1 lies outside the dataset. */
static int write_outside(int collectively) {
    const hsize_t size = 3, one = 1, start = rank == 1 ? 7 : rank;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), transfer = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    H5Pset_dxpl_mpio(transfer, collectively ? H5FD_MPIO_COLLECTIVE : H5FD_MPIO_INDEPENDENT);
    const hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hid_t space = H5Screate_simple(1, &size, NULL), memory = H5Screate_simple(1, &one, NULL);
    const hid_t data = H5Dcreate2(file, "x", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &one, NULL);
    const herr_t written = H5Dwrite(data, H5T_NATIVE_INT, memory, space, transfer, &rank);  // hdf5-write
    H5Dclose(data);
    H5Fclose(file);
    H5Pclose(access);
    return written < 0;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const char* way = argv[1];
    const char* then = argc > 2 ? argv[2] : "";
    const int agreed = strcmp(then, "agreed") == 0;
    int failed = strcmp(way, "mpi-file") == 0    ? open_mpi_file()
                 : strcmp(way, "truncated") == 0 ? receive_too_much()
                 : strcmp(way, "hdf5-file") == 0 ? open_hdf5_file()
                 : strcmp(way, "locked") == 0    ? open_locked_file()
                                                 : write_outside(!agreed);
    if (failed && strcmp(then, "exit") == 0) exit(1);
    if (failed && strcmp(then, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 1);
    if (agreed) MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (!failed) MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
