/* usage: long_run shape|value|fixed OPERATIONS, or long_run files COUNT
   One mistake between two runs of correct collective operations; or many files, and then the peak memory in KiB. */
#include <hdf5.h>
#include <sys/resource.h>

#include "parallel.h"

static void correct_operations(hid_t row, int count) {
    hid_t one = row_of(1), own = own_element(), collective = transfer_mode(H5FD_MPIO_COLLECTIVE);
    for (int step = 0, value = rank; step < count; step += 2) {
        H5Dwrite(row, INT, one, own, collective, &value);
        H5Dread(row, INT, one, own, collective, &value);
    }
}

static void one_mistake(const char* name, int operations) {
    const int shape = rank == 1 && strcmp(name, "shape") == 0, value = rank == 1 && strcmp(name, "value") == 0;
    hid_t file = create_on(MPI_COMM_WORLD, "out.h5"), row = add_row(file, "row", DEF);
    correct_operations(row, operations / 2);
    const hsize_t sides[] = {2 + shape, 3 - shape};
    H5Dclose(H5Dcreate2(file, "grid", INT, H5Screate_simple(2, sides, NULL), DEF, DEF, DEF)); /* shape */
    hid_t step = H5Acreate2(file, "step", INT, H5Screate(H5S_SCALAR), DEF, DEF);
    H5Awrite(step, INT, &(int){7 + value}); /* value */
    H5Aclose(step);
    correct_operations(row, operations);
    H5Dclose(row);
    H5Fclose(file);
}

static void files(int count) {
    H5Fclose(create_on(MPI_COMM_WORLD, "out.h5"));
    for (int opened = 0; opened < count; ++opened) H5Fclose(open_on(MPI_COMM_WORLD, "out.h5", H5F_ACC_RDONLY));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%ld\n", usage.ru_maxrss);
}

int main(int argc, char** argv) {
    start_mpi();
    if (strcmp(argv[1], "files") == 0) {
        files(atoi(argv[2]));
    } else {
        one_mistake(argv[1], atoi(argv[2]));
    }
    return MPI_Finalize();
}
