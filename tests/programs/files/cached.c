/* Rank 1's file may not grow. The write goes to HDF5's cache, and only the call that the argument names can fail. */
#include <hdf5.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static double values[4000];

int main(int argc, char** argv) {
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const hsize_t length = sizeof values / sizeof *values;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS), chunked = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_fclose_degree(access, H5F_CLOSE_SEMI);
    H5Pset_chunk(chunked, 1, &length);
    const hid_t file = H5Fcreate(rank == 1 ? "full.h5" : "roomy.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hid_t space = H5Screate_simple(1, &length, NULL);
    const hid_t field = H5Dcreate2(file, "field", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, chunked, H5P_DEFAULT);
    H5Dwrite(field, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);

    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    if (strcmp(argv[1], "refused") == 0) {
        H5Fclose(file);
    } else if (rank == 1) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){16384, before.rlim_max});
    }
    if (strcmp(argv[1], "flush") == 0) H5Fflush(file, H5F_SCOPE_LOCAL); /* flush */
    H5Dclose(field);                                                    /* close */
    H5Fclose(file);
    setrlimit(RLIMIT_FSIZE, &before);
    MPI_Finalize();
    /* Some versions of HDF5 crash as they shut down after a close has failed. */
    _Exit(EXIT_SUCCESS);
}
