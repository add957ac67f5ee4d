// The cheapest MPI calls, on two ranks.
#include <mpi.h>
#include <pthread.h>
#include <string.h>

#include "compare.h"

enum { CALLS = 50, PAIRS = 2001, FRAMES = 12, MANY = 8000, CALLS_A_THREAD = 5000 };

void fortran_allreduces(int count);

static int rank;
static double in = 1, out;

static void allreduce(int through) {
    for (int call = 0; call < CALLS; ++call) MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

// No two calls in a row of thousands are alike, though the size stays the same.
static void new_tag(int through) {
    static int tag;
    for (int call = 0; call < CALLS; ++call, tag = (tag + 1) % 30000) {
        MPI_Sendrecv(&in, 1, MPI_DOUBLE, !rank, tag, &out, 1, MPI_DOUBLE, !rank, tag, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

static void halo(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Request requests[2];
        MPI_Irecv(&out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(&in, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
}

static MPI_Request lasting[2];
static void persistent(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Startall(2, lasting);
        MPI_Waitall(2, lasting, MPI_STATUSES_IGNORE);
    }
}

static void iallreduce(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Request request;
        MPI_Iallreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

// Two call paths take turns, and differ only in their outer frames.
static volatile int returns;
__attribute__((noinline)) static void descend(int frames) {
    if (frames > 0) {
        descend(frames - 1);
    } else {
        MPI_Allreduce(&in, &out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    ++returns;
}
static void deep_allreduce(int through) {
    for (int call = 0; call < CALLS; call += 2) {
        descend(FRAMES);
        descend(FRAMES);
    }
}

static void waitany(int through) {
    static MPI_Request requests[MANY];
    static double received[MANY];
    for (int at = 0; at < MANY; ++at) MPI_Irecv(&received[at], 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[at]);
    for (int at = 0; at < MANY; ++at) MPI_Send(&in, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD);
    for (int left = MANY, index; left > 0; --left) MPI_Waitany(MANY, requests, &index, MPI_STATUS_IGNORE);
    // Or the quicker rank's wait for the other would count towards its next batch.
    MPI_Barrier(MPI_COMM_WORLD);
}

// Each talks to its own rank, so that both have a core.
static MPI_Comm own[2];
static void* talk(void* communicator) {
    double sent = 1;
    double received = 0;
    for (int call = 0; call < CALLS_A_THREAD; ++call) {
        MPI_Sendrecv(&sent, 1, MPI_DOUBLE, 0, 0, &received, 1, MPI_DOUBLE, 0, 0, *(MPI_Comm*)communicator,
                     MPI_STATUS_IGNORE);
    }
    return NULL;
}
static void two_threads(int through) {
    pthread_t other;
    pthread_create(&other, NULL, talk, &own[1]);
    talk(&own[0]);
    pthread_join(other, NULL);
}

static void sendrecv(int through) {
    for (int call = 0; call < CALLS; ++call) {
        MPI_Sendrecv(&in, 1, MPI_DOUBLE, !rank, 0, &out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

static void barrier(int through) {
    for (int call = 0; call < CALLS; ++call) MPI_Barrier(MPI_COMM_WORLD);
}

static void fortran(int through) { fortran_allreduces(CALLS); }

int main(int argc, char** argv) {
    const int threads = argc > 1 && strcmp(argv[1], "threads") == 0;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (argc == 1) {
        compare("allreduce", allreduce, CALLS, PAIRS);
        compare("sendrecv", sendrecv, CALLS, PAIRS);
        compare("barrier", barrier, CALLS, PAIRS);
        compare("fortran", fortran, CALLS, PAIRS);
        compare("deep_allreduce", deep_allreduce, CALLS, PAIRS);
        compare("iallreduce", iallreduce, CALLS, PAIRS);
        compare("halo", halo, CALLS, PAIRS);
        MPI_Recv_init(&out, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &lasting[0]);
        MPI_Send_init(&in, 1, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &lasting[1]);
        compare("persistent", persistent, CALLS, PAIRS);
        for (int at = 0; at < 2; ++at) MPI_Request_free(&lasting[at]);
        compare("waitany", waitany, MANY, 3);
        compare("new_tag", new_tag, CALLS, PAIRS);
    } else if (strcmp(argv[1], "halo") == 0) {
        compare("halo", halo, CALLS, PAIRS);
    } else if (threads) {
        for (int at = 0; at < 2; ++at) MPI_Comm_dup(MPI_COMM_SELF, &own[at]);
        compare("threads", two_threads, CALLS_A_THREAD, 51);
    }
    return MPI_Finalize();
}
