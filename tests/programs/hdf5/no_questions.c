/* Creates, opens and changes objects, and asks HDF5 nothing about them. An argument adds a mistake. */
#include <hdf5.h>

#include "parallel.h"

int main(int argc, char** argv) {
    start_mpi();
    hid_t one = row_of(1), own = own_element(), together = transfer_mode(H5FD_MPIO_COLLECTIVE);
    hid_t file = create_on(MPI_COMM_WORLD, "out.h5");
    H5Gclose(add_group(file, "mesh"));
    H5Lcreate_hard(file, "mesh", file, "alias", DEF, DEF);
    H5Fclose(file);

    file = open_on(MPI_COMM_WORLD, "out.h5", H5F_ACC_RDWR);
    H5Dclose(add_row(file, "plain", DEF));
    /* Rank 0 keeps what it has created. The others open it, by another path. */
    hid_t row = add_row(file, "mesh/row", chunks_of(1)), unit = H5Acreate2(row, "unit", INT, one, DEF, DEF);
    if (rank != 0) {
        H5Aclose(unit), H5Dclose(row);
        row = H5Dopen2(file, "alias/row", DEF), unit = H5Aopen(row, "unit", DEF);
    }
    H5Awrite(unit, INT, &size);
    H5Dwrite(row, INT, one, own, together, &rank);
    H5Dset_extent(row, (hsize_t[]){1});
    H5Aclose(unit), H5Dclose(row);
    H5Gclose(H5Gcreate2(file, argc > 1 && rank == 1 ? "west" : "east", DEF, DEF, DEF)); /* fault */
    H5Fclose(file);
    return MPI_Finalize();
}
