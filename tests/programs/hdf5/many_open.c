/* Holds many datasets open, more on rank 0 than on the others, and prints by how many bytes the heap grew.
 * Arguments: how many, and where to make a mistake: "during" that time, or "afterwards" in another file. */
#include <hdf5.h>
#include <malloc.h>

#include "parallel.h"

/* Older systems lack mallinfo2. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
static long heap_in_use(void) {
    const struct mallinfo heap = mallinfo();
    return (long)heap.uordblks + heap.hblkhd;
}

int main(int argc, char** argv) {
    start_mpi();
    const int count = atoi(argv[1]);
    const char* fault = argc > 2 && rank == 1 ? argv[2] : "";
    hid_t* rows = calloc(count, sizeof(hid_t));
    hid_t space = row_of(size), one = row_of(1), own = own_element(), together = transfer_mode(H5FD_MPIO_COLLECTIVE);
    H5Fclose(create_on(MPI_COMM_WORLD, "many.h5"));
    hid_t file = open_on(MPI_COMM_WORLD, "many.h5", H5F_ACC_RDWR);
    const long before = heap_in_use();
    for (int at = 0; at < count; at++) {
        char name[32];
        sprintf(name, "row%d", at);
        rows[at] = H5Dcreate2(file, name, INT, space, DEF, DEF, DEF);
        if (rank != 0 && at < count - 1) H5Dclose(rows[at]);
    }
    H5Dwrite(rows[count - 1], INT, one, own, together, &rank);
    H5Aclose(H5Acreate2(rows[count - 1], "unit", INT, one, DEF, DEF));
    H5Lcreate_hard(rows[count - 1], ".", file, "alias", DEF, DEF);
    H5Gclose(H5Gcreate2(file, strcmp(fault, "during") == 0 ? "west" : "east", DEF, DEF, DEF)); /* during */
    if (rank == 0) printf("%ld\n", heap_in_use() - before);
    for (int at = rank == 0 ? 0 : count - 1; at < count; at++) H5Dclose(rows[at]);
    H5Fclose(file);

    file = create_on(MPI_COMM_WORLD, "next.h5");
    H5Gclose(H5Gcreate2(file, strcmp(fault, "afterwards") == 0 ? "west" : "east", DEF, DEF, DEF)); /* afterwards */
    H5Fclose(file);
    return MPI_Finalize();
}
