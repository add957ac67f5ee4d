// An 8-byte H5Dwrite. The direct calls go to a file that is opened with HDF5's own connector.
#include <hdf5.h>
#include <stdlib.h>

#include "compare.h"

enum { CALLS = 50, PAIRS = 2001 };

static hid_t datasets[2];

static void write_one(int through) {
    const double value = 1;
    for (int call = 0; call < CALLS; ++call) {
        H5Dwrite(datasets[through], H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, &value);
    }
}

static hid_t create(const char* name, hid_t access) {
    const hsize_t one = 1;
    const hid_t file = H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, access);
    const hid_t space = H5Screate_simple(1, &one, NULL);
    return H5Dcreate2(file, "value", H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

// Regions are kept only for a file that ranks share, so this one has the MPI-IO driver.
static hid_t row, row_space, one_value;
static hsize_t next[2];
static void write_next(int through) {
    const hsize_t one = 1;
    const double value = 1;
    for (int call = 0; call < CALLS; ++call) {
        H5Sselect_hyperslab(row_space, H5S_SELECT_SET, &next[through], NULL, &one, NULL);
        H5Dwrite(row, H5T_NATIVE_DOUBLE, one_value, row_space, H5P_DEFAULT, &value);
        ++next[through];
    }
}

static void compare_moving_slab(void) {
    const hsize_t one = 1;
    const hsize_t share = (hsize_t)2 * CALLS * PAIRS;
    const hsize_t length = 2 * share;
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    next[0] = next[1] = rank * share;
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    const hid_t file = H5Fcreate("row.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    row_space = H5Screate_simple(1, &length, NULL);
    one_value = H5Screate_simple(1, &one, NULL);
    row = H5Dcreate2(file, "row", H5T_NATIVE_DOUBLE, row_space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    compare("slab", write_next, CALLS, PAIRS);
    H5Dclose(row);
    H5Fclose(file);
    H5Pclose(access);
}

int main(int argc, char** argv) {
    if (argc > 1) {
        MPI_Init(&argc, &argv);
        compare_moving_slab();
        return MPI_Finalize();
    }
    const int connector = getenv("HDF5_VOL_CONNECTOR") != NULL;
    datasets[0] = datasets[1] = create("default.h5", H5P_DEFAULT);
    if (connector) {
        const hid_t native = H5Pcreate(H5P_FILE_ACCESS);
        H5Pset_vol(native, H5VL_NATIVE, NULL);
        datasets[0] = create("native.h5", native);
    }
    compare(connector ? "connector" : "symbols", write_one, CALLS, PAIRS);
    return 0;
}
