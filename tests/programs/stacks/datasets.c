// With an argument, the ranks give a dataset different sizes. HDF5 does not notice, and the job finishes.
#include <hdf5.h>
#include <mpi.h>

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    const hid_t file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hsize_t shape[] = {argc > 1 && rank == 1 ? 4 : 2, argc > 1 && rank == 1 ? 2 : 4};
    const hid_t space = H5Screate_simple(2, shape, NULL);
    const hid_t data = H5Dcreate2(file, "data", H5T_NATIVE_INT, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);  // made
    H5Dclose(data);
    H5Sclose(space);
    H5Fclose(file);
    H5Pclose(access);
    return MPI_Finalize();
}
