// Mistakes that one rank can see alone, for two ranks. Each argument names a scenario; "returns" makes errors return.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
static int rank, numbers[8], more[8];
static const char* chosen;
static int is(const char* name) { return strcmp(chosen, name) == 0; }
static void keep_first(void* in, void* out, int* count, MPI_Datatype* type) {}

// Rank 1 alone makes these.
static void make_bad_call(void) {
    MPI_Datatype type, copy;
    MPI_Comm comm = WORLD;
    MPI_Group group;
    double real = 1, result;
    if (is("tag")) MPI_Send(numbers, 1, MPI_INT, 0, -7, WORLD);  // tag
    if (is("rank")) MPI_Send(numbers, 1, MPI_INT, 2, 0, WORLD);
    if (is("root")) MPI_Bcast(numbers, 1, MPI_INT, 1, MPI_COMM_SELF);
    if (is("count")) MPI_Recv(numbers, -3, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (is("buffer")) MPI_Send(NULL, 4, MPI_INT, 0, 0, WORLD);
    if (is("null_comm")) MPI_Barrier(MPI_COMM_NULL);
    if (is("null_type")) MPI_Send(numbers, 1, MPI_DATATYPE_NULL, 0, 0, WORLD);
    if (is("operation")) MPI_Allreduce(&real, &result, 1, MPI_DOUBLE, MPI_BAND, MPI_COMM_SELF);
    if (is("counts")) MPI_Gatherv(numbers, 0, MPI_INT, more, (int[]){-2}, (int[]){0}, MPI_INT, 0, MPI_COMM_SELF);
    if (is("block")) MPI_Type_vector(2, -1, 4, MPI_INT, &type);
    if (is("subarray")) MPI_Type_create_subarray(1, (int[]){8}, (int[]){4}, (int[]){-1}, MPI_ORDER_C, MPI_INT, &type);
    if (is("world")) MPI_Comm_free(&comm);
    if (is("uncommitted")) {
        MPI_Type_contiguous(2, MPI_INT, &type);  // made
        MPI_Send(numbers, 1, type, 0, 0, WORLD);
    }
    if (is("freed_type")) {
        MPI_Type_contiguous(1, MPI_INT, &type);
        MPI_Type_commit(&type);
        copy = type;
        MPI_Type_free(&type);  // frees
        MPI_Send(numbers, 1, copy, 0, 0, WORLD);
    }
    if (is("freed_comm")) {
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
        MPI_Comm stale = comm;
        MPI_Comm_free(&comm);
        MPI_Barrier(stale);
    }
    if (is("member")) {
        MPI_Comm_group(WORLD, &group);
        MPI_Group_incl(group, 2, (int[]){0, 2}, &group);
    }
    // Each MPI takes one of these.
    if (is("lets_pass")) {
        MPI_Allreduce(numbers, more, 4, MPI_BYTE, MPI_SUM, MPI_COMM_SELF);
        MPI_Allreduce(&real, &result, 1, MPI_DOUBLE, MPI_LAND, MPI_COMM_SELF);
    }
}

// Arguments that the standard ignores, and handles that come back as other objects.
static void look_wrong(void) {
    MPI_Datatype type, part, outer;
    MPI_Aint address, none[1];
    MPI_Group group, again, empty;
    MPI_Gather(rank ? numbers : MPI_IN_PLACE, rank ? 1 : -1, rank ? MPI_INT : MPI_DATATYPE_NULL, rank ? NULL : more,
               rank ? -1 : 1, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
    MPI_Reduce(numbers, rank ? NULL : more, 1, MPI_INT, MPI_BXOR, 0, WORLD);
    MPI_Scatterv(rank ? NULL : numbers, rank ? NULL : (int[]){1, 0}, rank ? NULL : (int[]){0, 0}, MPI_INT,
                 rank ? NULL : more, !rank, MPI_INT, 0, WORLD);
    MPI_Sendrecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 32767, numbers, 1, MPI_INT, MPI_PROC_NULL, MPI_ANY_TAG, WORLD,
                 MPI_STATUS_IGNORE);
    MPI_Sendrecv((void*)1, 0, MPI_BYTE, 0, 0, more, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Get_address(numbers, &address);
    MPI_Type_create_hindexed_block(1, 2, &address, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Bcast(MPI_BOTTOM, 1, type, 0, WORLD);
    MPI_Type_free(&type);

    MPI_Type_contiguous(2, MPI_INT, &part);
    MPI_Type_commit(&part);
    MPI_Type_contiguous(2, part, &outer);
    MPI_Type_get_contents(outer, 1, 0, 1, more, none, &type);
    MPI_Type_free(&type);
    MPI_File file;
    MPI_Type_commit(&outer);
    MPI_File_open(WORLD, "nested.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 16L * rank, MPI_INT, outer, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, numbers, 2, part, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_dup(part, &type);
    MPI_Bcast(numbers, 1, type, 0, WORLD);
    MPI_Bcast(numbers, 1, part, 0, WORLD);
    MPI_Type_free(&type);
    MPI_Type_free(&outer);
    MPI_Type_free(&part);

    MPI_Comm_group(WORLD, &group);
    MPI_Comm_group(WORLD, &again);
    MPI_Group_free(&again);
    MPI_Group_difference(group, group, &empty);
    MPI_Group_free(&group);
}

static void leak(void) {
    MPI_Datatype type;
    MPI_Group group;
    MPI_Op operation;
    MPI_Op_create(keep_first, 0, &operation);  // once
    for (int step = 0; step < 150; step++) MPI_Comm_group(WORLD, &group);
    for (int step = 0; step < 200; step++) {
        MPI_Type_contiguous(2, MPI_INT, &type);  // each step
        MPI_Type_commit(&type);
        MPI_Bcast(numbers, 1, type, 0, MPI_COMM_SELF);
    }
}

// Two collectives of rank 0 stay open until rank 1 comes, which it does once both have begun.
static MPI_Comm comms[2];
static void* meet(void* which) {
    MPI_Barrier(comms[which != NULL]);  // meets
    return NULL;
}

static void use_threads(void) {
    pthread_t thread;
    comms[0] = comms[1] = WORLD;
    if (!is("threads_share")) MPI_Comm_dup(WORLD, &comms[1]);
    if (rank == 1) {
        if (is("threads_share") || is("threads_apart")) sleep(1);
        meet(&thread);
        meet(NULL);
    } else {
        pthread_create(&thread, NULL, meet, &thread);
        if (is("threads_share") || is("threads_apart")) meet(NULL);
        pthread_join(thread, NULL);
        if (is("threads_funneled") || is("threads_serialized")) meet(NULL);
    }
    if (comms[1] != WORLD) MPI_Comm_free(&comms[1]);
}

int main(int argc, char** argv) {
    chosen = argv[1];
    int level = is("threads_funneled") ? MPI_THREAD_FUNNELED : MPI_THREAD_SINGLE;
    if (is("threads_serialized")) level = MPI_THREAD_SERIALIZED;
    if (is("threads_share") || is("threads_apart")) level = MPI_THREAD_MULTIPLE;
    MPI_Init_thread(&argc, &argv, level, &level);
    MPI_Comm_rank(WORLD, &rank);
    for (int at = 1; at < argc; at++) {
        chosen = argv[at];
        if (is("returns")) MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        if (is("returns")) MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
        if (is("awaited") && rank == 0) MPI_Recv(numbers, 1, MPI_INT, 1, 0, WORLD, MPI_STATUS_IGNORE);
        if (is("looks_wrong")) look_wrong();
        if (is("leaks")) leak();
        if (strncmp(chosen, "threads_", 8) == 0) use_threads();
        if (rank == 1) make_bad_call();
    }
    MPI_Finalize();
    if (is("late") && rank == 1) MPI_Barrier(MPI_COMM_SELF);  // late
    return 0;
}
