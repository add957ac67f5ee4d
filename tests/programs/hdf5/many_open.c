/* Holds many datasets open, more on rank 0 than on the others, and prints the bytes that the heap has in use.
 * Arguments: how many, and "fault" for a mistake in a second file, once they are closed. */
#include <hdf5.h>
#include <malloc.h>

#include "parallel.h"

int main(int argc, char** argv) {
    start_mpi();
    const int count = atoi(argv[1]), fault = argc > 2;
    hid_t* rows = calloc(count, sizeof(hid_t));
    hid_t space = row_of(size), one = row_of(1), own = own_element(), together = transfer_mode(H5FD_MPIO_COLLECTIVE);
    H5Fclose(create_on(MPI_COMM_WORLD, "many.h5"));
    hid_t file = open_on(MPI_COMM_WORLD, "many.h5", H5F_ACC_RDWR);
    for (int at = 0; at < count; at++) {
        char name[32];
        sprintf(name, "row%d", at);
        rows[at] = H5Dcreate2(file, name, INT, space, DEF, DEF, DEF);
        if (rank != 0 && at < count - 1) H5Dclose(rows[at]);
    }
    H5Dwrite(rows[count - 1], INT, one, own, together, &rank);
    H5Aclose(H5Acreate2(rows[count - 1], "unit", INT, one, DEF, DEF));
    H5Gclose(add_group(file, "last"));
    const struct mallinfo heap = mallinfo();
    if (rank == 0) printf("%lld\n", (long long)heap.uordblks + heap.hblkhd);
    for (int at = rank == 0 ? 0 : count - 1; at < count; at++) H5Dclose(rows[at]);
    H5Fclose(file);

    file = create_on(MPI_COMM_WORLD, "next.h5");
    H5Gclose(add_group(file, fault && rank == 1 ? "right" : "left")); /* fault */
    H5Fclose(file);
    return MPI_Finalize();
}
