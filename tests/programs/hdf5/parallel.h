/* What the parallel HDF5 test programs share. */
#pragma once

#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DEF H5P_DEFAULT
#define INT H5T_NATIVE_INT
#define HAS_1_14 H5_VERSION_GE(1, 14, 0)

static int rank, size;

static inline void start_mpi(void) {
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
}

static inline hid_t parallel_access(MPI_Comm comm) {
    hid_t list = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(list, comm, MPI_INFO_NULL);
    return list;
}

static inline hid_t create_on(MPI_Comm comm, const char* name) {
    hid_t list = parallel_access(comm), file = H5Fcreate(name, H5F_ACC_TRUNC, DEF, list);
    H5Pclose(list);
    return file;
}

static inline hid_t open_on(MPI_Comm comm, const char* name, unsigned mode) {
    hid_t list = parallel_access(comm), file = H5Fopen(name, mode, list);
    H5Pclose(list);
    return file;
}

static inline hid_t row_of(hsize_t length) { return H5Screate_simple(1, &length, NULL); }

static inline hid_t chunks_of(hsize_t length) {
    hid_t list = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(list, 1, &length);
    return list;
}

static inline hid_t transfer_mode(H5FD_mpio_xfer_t mode) {
    hid_t list = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(list, mode);
    return list;
}

/* This rank's element of a row that has one for each rank. */
static inline hid_t own_element(void) {
    hid_t space = row_of(size);
    hsize_t start = rank, count = 1;
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &start, NULL, &count, NULL);
    return space;
}

static inline hid_t add_row(hid_t place, const char* name, hid_t creation) {
    return H5Dcreate2(place, name, INT, row_of(size), DEF, creation, DEF);
}

static inline hid_t add_group(hid_t place, const char* name) { return H5Gcreate2(place, name, DEF, DEF, DEF); }
