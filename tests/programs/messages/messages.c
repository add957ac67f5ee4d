/* Messages that fit their receives or do not: messages SCENE... A scene with a fault has none after "fixed". */
#include <fcntl.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

/* More calls than the opening and the ring hold. */
enum { LONG_RUN = 20000 };

static int rank, fixed;
static double out[64], in[64];

static MPI_Datatype struct_of(MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype made;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){first, second}, &made);
    MPI_Type_commit(&made);
    return made;
}

static MPI_Datatype row_of(int count, MPI_Datatype part) {
    MPI_Datatype made;
    MPI_Type_contiguous(count, part, &made);
    MPI_Type_commit(&made);
    return made;
}

static void pass(int count, MPI_Datatype sent, int room, MPI_Datatype received) {
    if (rank == 0) MPI_Send(out, count, sent, 1, 1, WORLD);
    if (rank == 1) MPI_Recv(in, room, received, 0, 1, WORLD, IGNORE);
}

static void legal_spellings(void) {
    MPI_Datatype pair = struct_of(MPI_INT, MPI_DOUBLE), pairs = row_of(2, pair), ints = row_of(3, MPI_INT);
    MPI_Datatype longer = struct_of(pair, pairs), with_index = struct_of(MPI_DOUBLE, MPI_INT);
    pass(1, ints, 7, MPI_INT32_T);
    pass(2, MPI_INT, 1, ints);
    pass(1, MPI_INT, 1, pair);
    pass(3, pair, 2, pairs);
    pass(1, longer, 3, pair);
    pass(2, MPI_DOUBLE_INT, 2, with_index);
    pass(2, MPI_2INT, 4, MPI_INT);
    pass(0, MPI_FLOAT, 1, MPI_INT);
    pass(2, MPI_DOUBLE, 16, MPI_PACKED);
    pass(2, MPI_DOUBLE, 16, MPI_BYTE);
    MPI_Bcast(in, rank == 0 ? 1 : 3, rank == 0 ? longer : pair, 0, WORLD);
    for (MPI_Datatype *each = (MPI_Datatype[]){pair, pairs, ints, longer, with_index}, *end = each + 5; each < end;)
        MPI_Type_free(each++);
}

static void order_in_message(void) {
    MPI_Datatype type = rank == 1 && !fixed ? struct_of(MPI_DOUBLE, MPI_INT) : struct_of(MPI_INT, MPI_DOUBLE);
    if (rank == 0) MPI_Send(out, 2, type, 1, 2, WORLD);        /* order_sent */
    if (rank == 1) MPI_Recv(in, 2, type, 0, 2, WORLD, IGNORE); /* order_in_message */
    MPI_Type_free(&type);
}

static void order_in_collective(void) {
    MPI_Datatype type = rank == 1 && !fixed ? struct_of(MPI_DOUBLE, MPI_INT) : struct_of(MPI_INT, MPI_DOUBLE);
    MPI_Bcast(in, 2, type, 0, WORLD); /* order_in_collective */
    MPI_Type_free(&type);
}

/* Neither the first calls nor the last show it. */
static void once_in_long_run(void) {
    for (int step = 0; step < 2 * LONG_RUN; step++) {
        if (rank == 0) MPI_Send(out, 4, MPI_INT, 1, 3, WORLD);
        if (rank == 1 && step == LONG_RUN && !fixed)
            MPI_Recv(in, 4, MPI_FLOAT, 0, 3, WORLD, IGNORE); /* once_in_long_run */
        else if (rank == 1)
            MPI_Recv(in, 4, MPI_INT, 0, 3, WORLD, IGNORE);
    }
}

/* Both types are used on both sides, so only the order shows it. */
static void swapped_at_the_end(void) {
    for (int step = 1; step <= LONG_RUN; step++) {
        const int swap = step == LONG_RUN && !fixed;
        if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 4, WORLD);
        if (rank == 0) MPI_Send(out, 1, MPI_FLOAT, 1, 4, WORLD);
        if (rank == 1) MPI_Recv(in, 1, swap ? MPI_FLOAT : MPI_INT, 0, 4, WORLD, IGNORE); /* swapped_at_the_end */
        if (rank == 1) MPI_Recv(in, 1, swap ? MPI_INT : MPI_FLOAT, 0, 4, WORLD, IGNORE);
    }
}

static void persistent_wildcard(void) {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Datatype type = fixed ? MPI_DOUBLE : MPI_LONG_LONG;
    if (rank == 0) MPI_Send_init(out, 1, MPI_DOUBLE, 1, 5, WORLD, &request);
    if (rank == 1) MPI_Recv_init(in, 1, type, MPI_ANY_SOURCE, 5, WORLD, &request); /* persistent_wildcard */
    if (rank > 1) return;
    MPI_Start(&request);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}

static void other_sign(void) {
    if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 6, WORLD);
    if (rank == 1) MPI_Recv(in, 1, fixed ? MPI_INT : MPI_UNSIGNED, 0, 6, WORLD, IGNORE); /* other_sign */
}

static void truncated(void) {
    if (rank == 0) MPI_Send(out, 5, MPI_DOUBLE, 1, 7, WORLD);                    /* truncated_sent */
    if (rank == 1) MPI_Recv(in, fixed ? 5 : 3, MPI_DOUBLE, 0, 7, WORLD, IGNORE); /* truncated */
    MPI_Barrier(WORLD);
}

static void truncated_late(void) {
    for (int step = 0; step <= LONG_RUN; step++) {
        const int count = step == LONG_RUN ? 5 : 1 + step % 9;
        const int room = step == LONG_RUN && !fixed ? 3 : count;
        MPI_Request request = MPI_REQUEST_NULL;
        if (rank == 0) MPI_Isend(out, count, MPI_DOUBLE, 1, 8, WORLD, &request);
        if (rank == 1) MPI_Irecv(in, room, MPI_DOUBLE, 0, 8, WORLD, &request); /* truncated_late */
        MPI_Wait(&request, IGNORE);
    }
    MPI_Barrier(WORLD);
}

// The sender is several messages ahead by the time that the long one is received.
static void truncated_persistent(void) {
    MPI_Request request;
    if (rank == 1) MPI_Recv_init(in, 3, MPI_DOUBLE, 0, 28, WORLD, &request); /* truncated_persistent */
    for (int step = 0; step < LONG_RUN + 5; step++) {
        if (rank == 0) MPI_Send(out, step == LONG_RUN && !fixed ? 5 : 3, MPI_DOUBLE, 1, 28, WORLD);
        if (rank == 1) MPI_Start(&request);
        if (rank == 1) MPI_Wait(&request, IGNORE);
    }
    if (rank == 1) MPI_Request_free(&request);
    MPI_Barrier(WORLD);
}

static void never_return(MPI_Comm* comm, int* code, ...) { pause(); }

static void truncation_stuck(void) {
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(never_return, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    if (rank == 0) MPI_Send(out, 4, MPI_INT, 1, 27, WORLD);
    if (rank == 1) MPI_Recv(in, 2, MPI_INT, 0, 27, WORLD, IGNORE); /* truncation_stuck */
    MPI_Barrier(WORLD);
}

static void truncation_handled(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(out, 5, MPI_DOUBLE, 1, 9, WORLD);
    if (rank == 1) MPI_Recv(in, fixed ? 5 : 3, MPI_DOUBLE, 0, 9, WORLD, IGNORE); /* truncation_handled */
    MPI_Barrier(WORLD);
}

static void types_by_rank(void) {
    MPI_Datatype type = rank == 1 && !fixed ? MPI_FLOAT : MPI_INT;
    MPI_Gatherv(out, 2, type, in, (int[]){2, 2, 2}, (int[]){0, 2, 4}, MPI_INT, 0, WORLD); /* types_by_rank */
}

static void neighbours(void) {
    MPI_Comm line, star;
    int size, count = rank == 1 && !fixed ? 1 : 2;
    MPI_Comm_size(WORLD, &size);
    MPI_Cart_create(WORLD, 1, &size, (int[]){0}, 0, &line);
    /* The counts for MPI_PROC_NULL may be anything. */
    int counts[] = {rank == 0 ? 7 : 2, rank == size - 1 ? 5 : 2};
    MPI_Neighbor_allgatherv(out, 2, MPI_INT, in, counts, (int[]){0, 8}, MPI_INT, line);
    MPI_Neighbor_alltoall(out, count, MPI_INT, in, 2, MPI_INT, line); /* neighbours */
    /* Rank 0 only sends, and the others only receive. */
    MPI_Dist_graph_create_adjacent(WORLD, rank > 0, (int[]){0}, (int[]){1}, rank > 0 ? 0 : size - 1, (int[]){1, 2},
                                   (int[]){1, 1}, MPI_INFO_NULL, 0, &star);
    for (int step = 0; step < 1100; step++)
        MPI_Neighbor_allgather(out, rank == 0 ? 3 : 1, MPI_INT, in, rank == 0 ? 2 : 3, MPI_INT, star);
    MPI_Comm_free(&star);
    MPI_Comm_free(&line);
}

static void across_groups(void) {
    MPI_Comm half, across;
    int others, own, count = rank == 0 ? 3 : fixed ? 2 : 1;
    MPI_Comm_split(WORLD, rank > 0, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, rank == 0, 10, &across);
    MPI_Comm_remote_size(across, &others);
    MPI_Comm_size(across, &own);
    const int root = rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL;
    MPI_Gatherv(out, 4, MPI_INT, in, (int[]){4}, (int[]){0}, MPI_INT, root, across);
    MPI_Reduce_scatter_block(out, in, others, MPI_INT, MPI_SUM, across);
    MPI_Alltoall(out, count, MPI_INT, in, rank == 0 ? 2 : 3, MPI_INT, across); /* across_groups */
    MPI_Comm_free(&across);
    MPI_Comm_free(&half);
}

static void waits_too_soon(void) {
    MPI_Request requests[2];
    for (int step = 0; step < LONG_RUN / 4 && rank < 2; step++) {
        MPI_Irecv(in + 1, 1, MPI_DOUBLE, !rank, 11, WORLD, &requests[0]);
        MPI_Isend(out, 1, MPI_DOUBLE, !rank, 12, WORLD, &requests[1]);
        if (!fixed) MPI_Wait(&requests[1], IGNORE); /* waits_too_soon */
        MPI_Recv(in, 1, MPI_DOUBLE, !rank, 12, WORLD, IGNORE);
        MPI_Send(out, 1, MPI_DOUBLE, !rank, 11, WORLD);
        MPI_Waitall(2, requests, (MPI_Status[2]){0});
    }
}

static void starts_too_late(void) {
    MPI_Request requests[2];
    if (rank > 1) return;
    MPI_Send_init(out, 1, MPI_DOUBLE, !rank, 13, WORLD, &requests[0]);
    MPI_Recv_init(in, 1, MPI_DOUBLE, !rank, 13, WORLD, &requests[1]);
    for (int turn = 0; turn < 2; turn++) {
        MPI_Request* request = &requests[fixed && rank == 1 ? 1 - turn : turn];
        MPI_Start(request);
        MPI_Wait(request, IGNORE); /* starts_too_late */
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

/* MPI gives both sends one handle, and the waits are on copies. The first is for the send that is taken first. */
static void legal_copied_requests(void) {
    MPI_Request made, kept[2];
    if (rank > 1) return;
    for (int tag = 0; tag < 2; tag++) {
        MPI_Isend(out, 1, MPI_DOUBLE, !rank, 14 + tag, WORLD, &made);
        kept[tag] = made;
    }
    MPI_Recv(in, 1, MPI_DOUBLE, !rank, 15, WORLD, IGNORE);
    MPI_Wait(&kept[1], IGNORE);
    MPI_Recv(in, 1, MPI_DOUBLE, !rank, 14, WORLD, IGNORE);
    MPI_Wait(&kept[0], IGNORE);
}

/* Rank 2 sends only once rank 0 has taken a message, and learns of that from a file. So this run has one order, but
 * MPI does not promise it. */
static void mark_taken(void) { close(creat("taken", 0600)); }
static void send_in_turn(MPI_Datatype second, int tag) {
    if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    if (rank != 2) return;
    while (unlink("taken") != 0) usleep(1000);
    MPI_Send(out, 1, second, 0, tag, WORLD);
}

static void race_of_types(void) {
    send_in_turn(MPI_FLOAT, 16);
    if (rank != 0) return;
    MPI_Recv(in, 1, MPI_INT, fixed ? 1 : MPI_ANY_SOURCE, 16, WORLD, IGNORE); /* race_of_types */
    mark_taken();
    MPI_Recv(in, 1, MPI_FLOAT, MPI_ANY_SOURCE, 16, WORLD, IGNORE);
}

static void race_for_named(int named, int tag) {
    send_in_turn(MPI_INT, tag);
    if (rank != 0) return;
    MPI_Request request;
    MPI_Irecv(in, 1, MPI_INT, fixed ? 3 - named : MPI_ANY_SOURCE, tag, WORLD, &request); /* race_for_named */
    MPI_Wait(&request, IGNORE);
    mark_taken();
    MPI_Recv(in, 1, MPI_INT, named, tag, WORLD, IGNORE);
}

static void race_won(void) { race_for_named(2, 17); }
static void race_lost(void) { race_for_named(1, 18); }

/* The second message has another type, but is not sent until the first has been taken. */
static void legal_ordered_wildcards(void) {
    MPI_Comm copy;
    for (int way = 0; way < 3; way++) {
        if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 19 + way, WORLD);
        if (rank == 0) MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 19 + way, WORLD, IGNORE);
        if (way == 0) MPI_Barrier(WORLD);
        if (way == 1 && rank == 0) MPI_Send(out, 0, MPI_INT, 2, 0, WORLD);
        if (way == 1 && rank == 2) MPI_Recv(in, 0, MPI_INT, 0, 0, WORLD, IGNORE);
        if (way == 2) MPI_Comm_split(WORLD, 0, 0, &copy);
        if (rank == 2) MPI_Send(out, 1, MPI_FLOAT, 0, 19 + way, WORLD);
        if (rank == 0) MPI_Recv(in, 1, MPI_FLOAT, MPI_ANY_SOURCE, 19 + way, WORLD, IGNORE);
    }
    MPI_Comm_free(&copy);
}

/* Rank 0 has no part in what keeps rank 2's message back. */
static void legal_ordered_by_others(void) {
    MPI_Request request;
    if (rank == 0) MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, 24, WORLD, &request);
    if (rank == 1) MPI_Ssend(out, 1, MPI_INT, 0, 24, WORLD);
    MPI_Barrier(WORLD);
    if (rank == 2) MPI_Send(out, 1, MPI_INT, 0, 24, WORLD);
    if (rank == 0) MPI_Recv(in + 1, 1, MPI_INT, 2, 24, WORLD, IGNORE);
    if (rank == 0) MPI_Wait(&request, IGNORE);

    MPI_Comm workers, copy;
    MPI_Comm_split(WORLD, rank > 0, 0, &workers);
    if (rank == 0) {
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 25, WORLD, IGNORE);
        MPI_Send(out, 0, MPI_INT, 1, 26, WORLD);
        MPI_Recv(in, 1, MPI_INT, 2, 25, WORLD, IGNORE);
    } else {
        MPI_Barrier(workers);
        if (rank == 1) MPI_Sendrecv(out, 1, MPI_INT, 0, 25, in, 0, MPI_INT, 0, 26, WORLD, IGNORE);
        MPI_Comm_split(workers, 0, 0, &copy);
        if (rank == 2) MPI_Send(out, 1, MPI_INT, 0, 25, WORLD);
        MPI_Comm_free(&copy);
    }
    MPI_Comm_free(&workers);
}

/* Each result is a header from any rank, and then a body of that size from the same. */
static void legal_master_and_workers(void) {
    MPI_Status status;
    for (int task = 0; task < 5 && rank > 0; task++) {
        const int count = rank + task;
        MPI_Send(&count, 1, MPI_INT, 0, 22, WORLD);
        MPI_Send(out, count, MPI_DOUBLE, 0, 22, WORLD);
    }
    for (int left = 10, count; left > 0 && rank == 0; left--) {
        MPI_Recv(&count, 1, MPI_INT, MPI_ANY_SOURCE, 22, WORLD, &status);
        MPI_Recv(in, count, MPI_DOUBLE, status.MPI_SOURCE, 22, WORLD, IGNORE);
    }
    if (rank > 0) MPI_Send(out, rank, rank == 1 ? MPI_INT : MPI_DOUBLE, 0, 23, WORLD);
    for (int left = 2; left > 0 && rank == 0; left--) {
        MPI_Probe(MPI_ANY_SOURCE, 23, WORLD, &status);
        MPI_Recv(in, 2, status.MPI_SOURCE == 1 ? MPI_INT : MPI_DOUBLE, status.MPI_SOURCE, 23, WORLD, IGNORE);
    }
}

#define SCENE(name) {#name, name}
static const struct {
    const char* name;
    void (*play)(void);
} scenes[] = {SCENE(legal_spellings),
              SCENE(order_in_message),
              SCENE(order_in_collective),
              SCENE(once_in_long_run),
              SCENE(swapped_at_the_end),
              SCENE(persistent_wildcard),
              SCENE(other_sign),
              SCENE(truncated),
              SCENE(truncated_late),
              SCENE(truncated_persistent),
              SCENE(truncation_handled),
              SCENE(truncation_stuck),
              SCENE(types_by_rank),
              SCENE(neighbours),
              SCENE(across_groups),
              SCENE(waits_too_soon),
              SCENE(starts_too_late),
              SCENE(legal_copied_requests),
              SCENE(race_of_types),
              SCENE(race_won),
              SCENE(race_lost),
              SCENE(legal_ordered_wildcards),
              SCENE(legal_ordered_by_others),
              SCENE(legal_master_and_workers)};

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    for (int at = 1; at < argc; at++) {
        int known = strcmp(argv[at], "fixed") == 0;
        fixed |= known;
        for (size_t scene = 0; scene < sizeof(scenes) / sizeof(*scenes); scene++) {
            if (strcmp(argv[at], scenes[scene].name) != 0) continue;
            scenes[scene].play();
            known = 1;
        }
        if (!known) MPI_Abort(WORLD, 2);
    }
    return MPI_Finalize();
}
