// Two ranks start many threads, or overfill one of the tables of a 2 MiB log and empty it again. With a second argument
// they then deadlock.
#include <mpi.h>
#include <pthread.h>
#include <string.h>

enum { many_threads = 140, many_requests = 3000, many_communicators = 1100, many_tags = 600 };
static int rank;
static pthread_barrier_t all_have_called;

static void exchange(MPI_Comm comm, int tag) {
    MPI_Sendrecv(NULL, 0, MPI_INT, !rank, tag, NULL, 0, MPI_INT, !rank, tag, comm, MPI_STATUS_IGNORE);
}

static void* send_one(void* unused) {
    MPI_Send(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD);
    pthread_barrier_wait(&all_have_called);
    return unused;
}

static void threads(int at_once) {
    pthread_t started[many_threads];
    pthread_barrier_init(&all_have_called, NULL, at_once);
    for (int at = 0; at < at_once; ++at) pthread_create(&started[at], NULL, send_one, NULL);
    for (int at = 0; at < at_once; ++at) pthread_join(started[at], NULL);
    pthread_barrier_destroy(&all_have_called);
}

static void waves_of_threads(int waves, int at_once) {
    for (int wave = 0; wave < waves; ++wave) {
        MPI_Request requests[many_threads];
        for (int at = 0; at < at_once; ++at) MPI_Irecv(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD, &requests[at]);
        threads(at_once);
        MPI_Waitall(at_once, requests, MPI_STATUSES_IGNORE);
    }
}

static void requests(void) {
    static MPI_Request all[2 * many_requests];
    for (int at = 0; at < many_requests; ++at) MPI_Irecv(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD, &all[at]);
    MPI_Barrier(MPI_COMM_WORLD);
    for (int at = 0; at < many_requests; ++at) {
        MPI_Isend(NULL, 0, MPI_INT, !rank, 0, MPI_COMM_WORLD, &all[many_requests + at]);
    }
    MPI_Waitall(2 * many_requests, all, MPI_STATUSES_IGNORE);
}

// Rank 1 holds fewer than rank 0, so that some shared communicators are in one log and not in the other.
static void scopes(void) {
    static MPI_Comm own[many_communicators];
    MPI_Comm shared[8];
    const int count = rank == 0 ? many_communicators : 10;
    for (int at = 0; at < count; ++at) MPI_Comm_dup(MPI_COMM_SELF, &own[at]);
    for (int at = 0; at < 8; ++at) {
        MPI_Comm_dup(MPI_COMM_WORLD, &shared[at]);
        MPI_Barrier(shared[at]);
        exchange(shared[at], 0);
    }
    for (int at = 0; at < 8; ++at) MPI_Comm_free(&shared[at]);
    for (int at = 0; at < count; ++at) MPI_Comm_free(&own[at]);
}

// Tags alone take only half of the table.
static void channels(void) {
    static MPI_Comm own[many_tags];
    MPI_Comm shared;
    MPI_Comm_dup(MPI_COMM_WORLD, &shared);
    for (int tag = 0; tag < many_tags; ++tag) exchange(shared, tag);
    for (int at = 0; at < many_tags; ++at) {
        MPI_Comm_dup(MPI_COMM_SELF, &own[at]);
        MPI_Sendrecv(NULL, 0, MPI_INT, 0, 0, NULL, 0, MPI_INT, 0, 0, own[at], MPI_STATUS_IGNORE);
    }
    MPI_Comm_free(&shared);
    for (int at = 0; at < many_tags; ++at) MPI_Comm_free(&own[at]);
}

static void bridge_after_threads(void) {
    MPI_Comm bridge;
    waves_of_threads(1, 1);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !rank, 0, &bridge);
    MPI_Barrier(bridge);
    MPI_Comm_free(&bridge);
}

static void deadlock(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Irecv(NULL, 0, MPI_INT, !rank, 1, comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // waits
}

int main(int argc, char** argv) {
    int provided;
    const char* way = argv[1];
    MPI_Init_thread(&argc, &argv, strstr(way, "threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (strcmp(way, "passing threads") == 0) waves_of_threads(100, 20);
    if (strcmp(way, "threads") == 0) waves_of_threads(2, many_threads);
    if (strcmp(way, "requests") == 0) requests();
    if (strcmp(way, "scopes") == 0) scopes();
    if (strcmp(way, "channels") == 0) channels();
    if (strstr(way, "bridge") != NULL) bridge_after_threads();
    if (argc > 2) deadlock();
    return MPI_Finalize();
}
