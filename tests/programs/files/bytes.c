// Ways for three ranks to write MPI files: `faulty` ones, or `legal` ones.
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>

static int rank;
static MPI_File file;
static int values[1 << 18];

static void open_file(const char* name, int own) {
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int at = 0; at < 1 << 18; ++at) values[at] = own;
}

static void view(MPI_Offset displacement, MPI_Datatype type) {
    MPI_Type_commit(&type);
    MPI_File_set_view(file, displacement, MPI_INT, type, "native", MPI_INFO_NULL);
    MPI_Type_free(&type);
}

// Of a cube with this side, whose last dimension has 12 elements.
static void view_columns(int side, int first) {
    MPI_Datatype type;
    MPI_Type_create_subarray(3, (int[]){side + 1, side + 1, 12}, (int[]){side, side, 4}, (int[]){0, 0, first},
                             MPI_ORDER_C, MPI_INT, &type);
    view(0, type);
}

static void view_every(int ints) {
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_INT, 0, ints * sizeof(int), &type);
    view(rank * sizeof(int), type);
}

static void faulty(void) {
    // An offset that counts ints, in a view of bytes.
    open_file("units.bin", rank);
    MPI_File_write_at_all(file, 100 * rank, values, 100, MPI_INT, MPI_STATUS_IGNORE);  // units
    MPI_File_close(&file);

    open_file("pointer.bin", rank);
    MPI_File_write(file, values, 10, MPI_INT, MPI_STATUS_IGNORE);  // pointer
    MPI_File_close(&file);

    open_file("columns.bin", rank);
    view_columns(80, rank == 1 ? 2 : 4 * rank);
    MPI_File_write_all(file, values, 80 * 80 * 4, MPI_INT, MPI_STATUS_IGNORE);  // columns
    MPI_File_close(&file);

    open_file("cyclic.bin", rank);
    view_every(2);
    MPI_File_write_all(file, values, 50, MPI_INT, MPI_STATUS_IGNORE);  // cyclic
    MPI_File_close(&file);

    open_file("unsynced.bin", rank);
    MPI_File_write_at(file, 40 * rank, values, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, 40 * ((rank + 1) % 3), values, 10, MPI_INT, MPI_STATUS_IGNORE);  // unsynced

    // Every rank fails alike.
    MPI_File_write_at(file, 0, values, (int)3000000000U, MPI_CHAR, MPI_STATUS_IGNORE);  // count
    MPI_File_close(&file);

    open_file("full.bin", rank);
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, before.rlim_max});
    MPI_File_write_at(file, 4000 * rank, values, 1000, MPI_INT, MPI_STATUS_IGNORE);  // full
    setrlimit(RLIMIT_FSIZE, &before);
    MPI_File_close(&file);
}

static void legal(void) {
    open_file("legal.bin", 7);
    MPI_File_write_at(file, 0, values, 4, MPI_INT, MPI_STATUS_IGNORE);
    values[0] = rank;
    MPI_File_seek(file, 16 + 8 * rank, MPI_SEEK_SET);
    for (int turn = 0; turn < 2; ++turn) MPI_File_write(file, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_File_iwrite_at(file, 40 + 8 * rank, values, 2, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, 64 + 8 * rank, values, 2, MPI_INT);
    MPI_File_write_at_all_end(file, values, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 88, values, rank == 0, MPI_INT, MPI_STATUS_IGNORE);
    // A write that is refused, and made again.
    if (MPI_File_write_at(file, 100 + 8 * rank, values, -1, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS)
        MPI_File_write_at(file, 100 + 8 * rank, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
    MPI_File_read_at(file, 0, values + 100, 30, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    open_file("views.bin", rank);
    view_columns(5, 4 * rank);
    for (int part = 0; part < 9; ++part) MPI_File_write(file, values, 27, MPI_INT, MPI_STATUS_IGNORE);
    view_every(3);
    for (int part = 0; part < 3; ++part) MPI_File_write_all(file, values, 7, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Datatype type;
    MPI_Type_indexed(3, (int[]){1, 2, 3}, (int[]){rank, 3 + 2 * rank, 9 + 3 * rank}, MPI_INT, &type);
    view(0, type);
    MPI_File_write_all(file, values, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);

    open_file("atomic.bin", rank);
    MPI_File_set_atomicity(file, 1);
    MPI_File_write_ordered(file, values, 10, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, 200 + 4 * rank, values, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_read_at(file, 200, values, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    strcmp(argv[1], "faulty") == 0 ? faulty() : legal();
    return MPI_Finalize();
}
