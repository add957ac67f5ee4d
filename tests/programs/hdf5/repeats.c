/* Writes to a serial file again and again from a few lines, until a write kills the rank. */
#include <hdf5.h>
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>

static hid_t east, west;
static const int one = 1;
static const int* values = &one;

static void write_east(hid_t dataset) { H5Dwrite(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values); }
static void write_west(void) { H5Dwrite(west, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, &one); }

static void* write_elsewhere(void* unused) {
    for (int step = 0; step < 5; ++step) write_west();
    return unused;
}

/* "w" is a write to west, "t" five more of those by a thread, and "?" one without a dataset. "!" spoils the buffer. */
int main(int argc, char** argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &level);
    const hid_t file = H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t scalar = H5Screate(H5S_SCALAR);
    east = H5Dcreate2(file, "east", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    west = H5Dcreate2(file, "west", H5T_NATIVE_INT, scalar, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    for (const char* step = argv[1]; *step != '\0'; ++step) {
        pthread_t other;
        if (*step == 'w') {
            write_west();
        } else if (*step == 't') {
            pthread_create(&other, NULL, write_elsewhere, NULL);
            pthread_join(other, NULL);
        } else {
            if (*step == '!') values = (const int*)sizeof(int);
            write_east(*step == '?' ? H5I_INVALID_HID : east); /* east */
        }
    }
    return EXIT_FAILURE;
}
