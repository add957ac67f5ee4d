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

int main(void) {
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
