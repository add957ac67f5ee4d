/* All that runs on a simulated host. When its input ends, it opens the file that it was given: a FIFO holds it up. */
#include <hdf5.h>
#include <stdio.h>

int main(int argc, char** argv) {
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    const hid_t in_memory = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_core(in_memory, 4096, 0);
    H5Fclose(H5Fcreate("scratch.h5", H5F_ACC_TRUNC, H5P_DEFAULT, in_memory));
    H5Pclose(in_memory);
    while (getchar() != EOF) continue;
    if (argc > 1) H5Fopen(argv[1], H5F_ACC_RDONLY, H5P_DEFAULT);
    return 0;
}
