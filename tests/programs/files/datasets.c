// Ways for three ranks to write HDF5 datasets: `faulty` ones, `legal` ones, or `many` writes.
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define DIMS(...) ((hsize_t[]){__VA_ARGS__})
#define WRITE(set, list) H5Dwrite(set, H5T_NATIVE_DOUBLE, memory, space, list, values)

static int rank;
static hid_t file, together, space, memory;
static double values[1 << 16];

static hid_t create(const char* name, int dimensions, const hsize_t* extent) {
    space = H5Screate_simple(dimensions, extent, NULL);
    return H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
}

// Each value is its index along the last dimension, plus `own`.
static void fill(hsize_t first, hsize_t length, double own) {
    const hsize_t count = H5Sget_select_npoints(space);
    H5Sset_extent_simple(memory, 1, &count, NULL);
    for (hsize_t at = 0; at < count; ++at) values[at] = (double)(first + at % length) + own;
}

static void select_range(hsize_t first, hsize_t length, double own) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, &first, NULL, &length, NULL);
    fill(first, length, own);
}

static void select_box(hsize_t row, hsize_t column, hsize_t rows, hsize_t columns, double own) {
    H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(row, column), NULL, DIMS(rows, columns), NULL);
    fill(column, columns, own);
}

static void faulty(void) {
    hid_t set = create("offset", 1, DIMS(3000));
    select_range(rank == 2 ? 1700 : 1000 * rank, 1000, rank);
    WRITE(set, together);  // offset
    H5Dclose(set);

    set = create("grid", 2, DIMS(40, 90));
    select_box(0, 25 * rank, 40, 30, rank);
    WRITE(set, together);  // grid
    H5Dclose(set);

    set = create("whole", 1, DIMS(5000));
    fill(0, 1, 0);
    values[4999] = rank;
    H5Dwrite(set, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);  // whole
    H5Dclose(set);

    set = create("series", 1, DIMS(40));
    for (int step = 0; step < 40; ++step) {
        MPI_Barrier(MPI_COMM_WORLD);
        select_range(step, 1, rank * step);
        WRITE(set, H5P_DEFAULT);  // series
    }
    H5Dclose(set);

    set = create("points", 1, DIMS(12));
    H5Sselect_elements(space, H5S_SELECT_SET, 3, DIMS(rank, 7, 11 - rank));
    fill(0, 1, rank);
    WRITE(set, H5P_DEFAULT);  // points
    H5Dclose(set);

    set = create("strided", 1, DIMS(600));
    H5Sselect_hyperslab(space, H5S_SELECT_SET, DIMS(rank), DIMS(2), DIMS(200), NULL);
    fill(0, 1, rank);
    WRITE(set, H5P_DEFAULT);  // strided
    H5Dclose(set);

    set = create("exchanged", 1, DIMS(300));
    MPI_Sendrecv_replace(values, 1, MPI_DOUBLE, (rank + 1) % 3, 0, (rank + 2) % 3, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    select_range(80 * rank, 100, rank);
    WRITE(set, H5P_DEFAULT);  // exchanged
    H5Dclose(set);

    set = create("early", 1, DIMS(30));
    select_range(10 * rank, 10, 0);
    WRITE(set, H5P_DEFAULT);
    select_range(10 * ((rank + 1) % 3), 10, 0);
    H5Dread(set, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values);  // early
    H5Dclose(set);

    set = create("beyond", 1, DIMS(25));
    select_range(10 * rank, 10, 0);
    WRITE(set, H5P_DEFAULT);  // beyond
    H5Dclose(set);
}

static void legal(void) {
    hid_t set = create("ghosts", 2, DIMS(50, 400));
    select_box(0, 100 * rank, 50, 137, 0);
    WRITE(set, together);
    H5Dclose(set);

    // The same from the middle of a larger array.
    set = create("inner", 1, DIMS(400));
    select_range(100 * rank, 150, 0);
    memmove(values + rank, values, 150 * sizeof *values);
    H5Sset_extent_simple(memory, 1, DIMS(160), NULL);
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, DIMS(rank), NULL, DIMS(150), NULL);
    WRITE(set, together);
    H5Sselect_all(memory);
    H5Dclose(set);

    // Every rank makes the same two writes.
    set = create("twice", 1, DIMS(20));
    select_range(0, 20, 0);
    WRITE(set, H5P_DEFAULT);
    select_range(0, 20, 5);
    WRITE(set, H5P_DEFAULT);
    H5Dclose(set);

    set = create("ends", 1, DIMS(100));
    select_range(10 * rank, 11, rank * 1e-9);
    WRITE(set, together);
    H5Dclose(set);

    set = create("shifted", 1, DIMS(30));
    select_range(0, 10, rank);
    H5Soffset_simple(space, (hssize_t[]){10 * rank});
    WRITE(set, H5P_DEFAULT);
    H5Dclose(set);

    set = create("blocks", 1, DIMS(60));
    select_range(5 * rank, 5, rank);
    H5Sselect_hyperslab(space, H5S_SELECT_OR, DIMS(30 + 7 * rank), NULL, DIMS(7), NULL);
    fill(0, 1, rank);
    WRITE(set, together);
    H5Dclose(set);

    // A message orders these, and a barrier the read.
    set = create("token", 1, DIMS(10));
    select_range(0, 10, rank);
    if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    WRITE(set, H5P_DEFAULT);
    if (rank < 2) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
    H5Fflush(file, H5F_SCOPE_LOCAL);
    MPI_Barrier(MPI_COMM_WORLD);
    H5Dread(set, H5T_NATIVE_DOUBLE, memory, space, H5P_DEFAULT, values);

    // A write that is tried on purpose.
    select_range(5, 10, 0);
    H5E_BEGIN_TRY { WRITE(set, H5P_DEFAULT); }
    H5E_END_TRY
    H5Dclose(set);

    // Each rank has a scratch file of one name in its turn, and none is left.
    for (int turn = 0; turn < 3; ++turn) {
        if (turn == rank) H5Fclose(H5Fcreate("scratch.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        if (turn == rank) remove("scratch.h5");
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

// Two loops inside each other, and then writes with no pattern. Rank 1's last row is rank 0's.
static void many(int rows) {
    hid_t set = create("cells", 2, DIMS(2 * rows, 1000));
    for (int row = 0; row < rows && rank < 2; ++row) {
        for (int column = 0; column < 1000; ++column) {
            select_box(row + rank * (rows - 1), column, 1, 1, rank);
            WRITE(set, H5P_DEFAULT);  // cells
        }
    }
    H5Dclose(set);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0) printf("%ld KiB\n", usage.ru_maxrss);
}

// With HDF5's locking off.
static void all_at_once(void) {
    if (rank == 0) H5Fclose(H5Fcreate("own.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    MPI_Barrier(MPI_COMM_WORLD);
    const hid_t own = H5Fopen("own.h5", H5F_ACC_RDWR, H5P_DEFAULT);  // at once
    MPI_Barrier(MPI_COMM_WORLD);
    H5Fclose(own);
}

// Each rank in turn makes the input that all then read.
static void make_inputs(hid_t access) {
    for (int turn = 0; turn < 3; ++turn) {
        if (turn == rank) H5Fclose(H5Fcreate("in.h5", H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        MPI_Barrier(MPI_COMM_WORLD);
        H5Fclose(H5Fopen("in.h5", H5F_ACC_RDONLY, access));
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void scattered(void) {
    const hid_t set = create("scattered", 1, DIMS(30000));
    for (hsize_t at = 0; at < 2000; ++at) {
        select_range(3 * (at * at % 9973) + rank, 1, rank);
        WRITE(set, H5P_DEFAULT);
    }
    H5Dclose(set);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL);
    together = H5Pcreate(H5P_DATASET_XFER);
    H5Pset_dxpl_mpio(together, H5FD_MPIO_COLLECTIVE);
    memory = H5Screate_simple(1, DIMS(1), NULL);
    file = H5Fcreate("out.h5", H5F_ACC_TRUNC, H5P_DEFAULT, access);
    if (strcmp(argv[1], "faulty") == 0) faulty();
    if (strcmp(argv[1], "legal") == 0) legal();
    if (strcmp(argv[1], "legal") == 0) make_inputs(access);
    if (strcmp(argv[1], "at_once") == 0) all_at_once();
    if (strcmp(argv[1], "many") == 0) many(atoi(argv[2]));
    if (strcmp(argv[1], "scattered") == 0) scattered();
    H5Fclose(file);
    H5Pclose(access);
    return MPI_Finalize();
}
