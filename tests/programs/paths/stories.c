// What follows from a divergence, and what only looks like one.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "team.h"

static int rank, size;

static void share_wrong_count(void) {
    int values[2] = {0};
    team_share(values, rank == 0 ? 1 : 2);  // count
}

// The extra call does not wait, and the job ends well.
static void extra_broadcast(void) {
    int value = 0;
    for (int step = 0; step < 10; ++step) {
        if (rank == 0 && step == 4) team_share(&value, 1);  // extra
        team_share(&value, 1);
    }
}

static void crash_on_wrong_sum(void) {
    for (int step = 0; step < 10; ++step) {
        if (rank != 1 || step != 4) team_sum(0);  // skipped
        team_sum(0);
        const int count = team_sum(step);
        if (step == 7 && rank == 1 && count != size * step) abort();
    }
}

static void truncated_after_skip(void) {
    int values[64] = {0};
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int step = 0; step < 3; ++step) {
        if (rank != 1 || step != 1) team_share(values, 64);  // truncates
        if (MPI_Bcast(values, 1, MPI_INT, 0, MPI_COMM_WORLD) != MPI_SUCCESS) exit(1);
    }
}

// The ranks take turns at two lines, which looks just like a shift. Then they deadlock for another reason.
static void turns_then_deadlock(int turns) {
    int value = 0;
    for (int root = 0; root < 4 * size; ++root) {
        if (root % size == rank && root < turns) {
            MPI_Bcast(&value, 1, MPI_INT, rank, MPI_COMM_WORLD);
        } else {
            MPI_Bcast(&value, 1, MPI_INT, root % size, MPI_COMM_WORLD);
        }
    }
    MPI_Recv(&value, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // unsent
}

// Their paths part at the top, for good, so that is not the line to look at.
static void master(void) {
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);  // master
}
static void worker(void) {
    int value = 0;
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void exchange(void) {
    int values[2] = {0};
    MPI_Sendrecv(&values[0], 1, MPI_INT, (rank + 1) % size, 0, &values[1], 1, MPI_INT, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

// Rank 1's second exchange answers the others' first, and they are stuck in the second.
static void crossed_exchanges(void) {
    for (int step = 0; step < 5; ++step) {
        if (rank != 1 || step != 2) exchange();  // crossed
        exchange();
        team_sum(0);
    }
}

static void dump(void) {
    team_sum(0);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void lone_dump(void) {
    for (int step = 0; step < 20; ++step) {
        exchange();
        if (rank == 1 && step == 7) dump();  // dumps
    }
}

static void smooth(int sweeps) {
    for (int sweep = 0; sweep < sweeps; ++sweep) exchange();
}

// Every rank would have made this dump, but rank 1 gets there a sweep early.
static void fewer_sweeps(void) {
    for (int step = 0; step < 20; ++step) {
        smooth(rank == 1 && step == 7 ? 2 : 3);  // fewer
        if (step == 7) dump();
    }
}

static void dump_after_inner_loop(void) {
    for (int step = 0; step < 20; ++step) {
        for (int field = 0; field < 2; ++field) exchange();
        exchange();
        if (rank == 1 && step == 7) dump();  // inner
    }
}

// The number of steps arrives as nonsense, and only then do the ranks part.
static void mistyped_count(void) {
    const float sent = 5;
    int steps = 5;
    if (rank == 0) MPI_Send(&sent, 1, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&steps, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // mistyped
    for (int step = 0; step < steps; ++step) team_sum(step);
}

static void ask(int peer, int tag) {
    MPI_Send(NULL, 0, MPI_INT, peer, tag, MPI_COMM_WORLD);  // roles
    MPI_Recv(NULL, 0, MPI_INT, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
static void answer(int peer) {
    MPI_Recv(NULL, 0, MPI_INT, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_INT, peer, 3, MPI_COMM_WORLD);
}

// Two ranks take turns at two lines between exchanges, which is legal. At last one of them sends a wrong tag.
static void swapped_roles(void) {
    for (int step = 0; step < 12; ++step) {
        exchange();
        if (step > 2 && rank == step % 2) ask(1 - rank, step == 11 ? 4 : 3);
        if (step > 2 && rank == 1 - step % 2) answer(1 - rank);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "count") == 0) share_wrong_count();  // caller
    if (strcmp(argv[1], "extra") == 0) extra_broadcast();
    if (strcmp(argv[1], "skipped") == 0) crash_on_wrong_sum();
    if (strcmp(argv[1], "truncates") == 0) truncated_after_skip();
    if (strcmp(argv[1], "unsent") == 0) turns_then_deadlock(12);
    if (strcmp(argv[1], "once") == 0) turns_then_deadlock(1);
    if (strcmp(argv[1], "master") == 0) rank == 0 ? master() : worker();
    if (strcmp(argv[1], "crossed") == 0) crossed_exchanges();
    if (strcmp(argv[1], "dumps") == 0) lone_dump();
    if (strcmp(argv[1], "fewer") == 0) fewer_sweeps();
    if (strcmp(argv[1], "roles") == 0) swapped_roles();
    if (strcmp(argv[1], "inner") == 0) dump_after_inner_loop();
    if (strcmp(argv[1], "mistyped") == 0) mistyped_count();
    return MPI_Finalize();
}
