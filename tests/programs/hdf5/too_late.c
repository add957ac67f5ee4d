/* usage: too_late exit|flush
   A file outlives MPI. Rank 1 is the first to use it, and MPI ends the job before rank 0 can do the same. */
#include <hdf5.h>
#include <unistd.h>

#include "parallel.h"

int main(int argc, char** argv) {
    H5open();
    start_mpi();
    hid_t file = create_on(MPI_COMM_WORLD, "out.h5");
    H5Gclose(add_group(file, "mesh"));
    MPI_Finalize();
    if (rank == 0) sleep(10);
    if (strcmp(argv[1], "flush") == 0) H5Fflush(file, H5F_SCOPE_LOCAL);
    return 0;
}
