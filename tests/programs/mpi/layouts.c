// Holds the bytes that rollcall takes each kind of datatype to cover against those that MPI_Unpack writes.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

enum { room = 1 << 18 };
static int (*mark_layout)(char*, int, MPI_Datatype);

static void compare(const char* name, int count, MPI_Datatype type) {
    static char ones[room], written[room], marked[room];
    int position = 0;
    memset(ones, 1, room);
    memset(written, 0, room);
    memset(marked, 0, room);
    MPI_Type_commit(&type);
    MPI_Unpack(ones, room, &position, written + room / 2, count, type, MPI_COMM_SELF);
    const int answer = mark_layout(marked + room / 2, count, type);
    int right = answer == 0 || memcmp(written, marked, room) == 0;
    for (int at = 0; at < room; at++) right = right && marked[at] >= written[at];
    printf("%s: %s\n", name, !right ? "wrong" : answer == 0 ? "bounds" : answer == 1 ? "exact" : "overlaps");
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    *(void**)&mark_layout = dlsym(dlopen(argv[1], RTLD_NOW), "mark_layout");
    int lengths[] = {2, 0, 3}, places[] = {9, 4, -5}, sizes[] = {4, 5, 6}, parts[] = {2, 3, 2}, starts[] = {1, 0, 3};
    MPI_Aint bytes[] = {400, 8, -200};
    MPI_Datatype type, vector;
    compare("predefined", 7, MPI_DOUBLE);
    compare("padded", 3, MPI_DOUBLE_INT);
    compare("pair", 1, MPI_SHORT_INT);
    MPI_Type_vector(3, 2, -4, MPI_INT, &vector);
    compare("vector", 2, vector);
    MPI_Type_create_hvector(3, 2, 200, vector, &type);
    compare("hvector", 2, type);
    MPI_Type_indexed(3, lengths, places, vector, &type);
    compare("indexed", 1, type);
    MPI_Type_create_hindexed(3, lengths, bytes, MPI_SHORT, &type);
    compare("hindexed", 2, type);
    MPI_Type_create_indexed_block(3, 2, places, MPI_INT, &type);
    compare("indexed_block", 2, type);
    MPI_Type_create_hindexed_block(3, 2, bytes, MPI_INT, &type);
    compare("hindexed_block", 2, type);
    MPI_Type_create_struct(3, lengths, bytes, (MPI_Datatype[]){vector, MPI_INT, MPI_CHAR}, &type);
    compare("struct", 2, type);
    MPI_Type_create_subarray(3, sizes, parts, starts, MPI_ORDER_C, MPI_INT, &type);
    compare("subarray", 2, type);
    MPI_Type_create_subarray(3, sizes, parts, starts, MPI_ORDER_FORTRAN, MPI_INT, &type);
    MPI_Type_dup(type, &type);
    compare("fortran_subarray", 1, type);
    MPI_Type_create_resized(vector, 0, 8, &type);
    compare("interleaved", 2, type);
    compare("overlapping", 3, type);
    MPI_Type_vector(10000, 1, 2, MPI_CHAR, &type);
    compare("many_runs", 2, type);
#if MPI_VERSION >= 4
    MPI_Type_create_subarray_c(2, (MPI_Count[]){4, 5}, (MPI_Count[]){2, 3}, (MPI_Count[]){1, 2}, MPI_ORDER_C, MPI_INT,
                               &type);
    MPI_Type_indexed_c(2, (MPI_Count[]){1, 2}, (MPI_Count[]){5, 0}, type, &type);
    compare("large_counts", 1, type);
#endif
    return MPI_Finalize();
}
