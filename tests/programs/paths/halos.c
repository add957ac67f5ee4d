// Halo updates of unlike sizes and types on one tag, with no collective between them. The argument names the fault.
#include <mpi.h>
#include <string.h>

static int rank, left, right, step;
static const char* fault;

static int is_fault(const char* name, int on_rank, int at_step) {
    return strcmp(fault, name) == 0 && rank == on_rank && step == at_step;
}

static void shift(int count) {
    double out[64] = {0}, in[64];
    MPI_Sendrecv(out, count, MPI_DOUBLE, right, 0, in, count, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void update(int count, MPI_Datatype type) {
    double out[64] = {0}, in[2][64];
    MPI_Request requests[4];
    MPI_Irecv(in[0], count, type, left, 1, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(in[1], count, type, right, 2, MPI_COMM_WORLD, &requests[1]);
    MPI_Isend(out, count, type, right, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(out, count, type, left, 2, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void shifts(void) {
    for (step = 0; step < 20000; ++step) {
        if (!is_fault("small", 1, 5)) shift(4);     // small
        if (!is_fault("late", 1, 19000)) shift(4);  // late
        if (is_fault("stray", 0, 5)) shift(32);     // stray
        if (!is_fault("large", 2, 5)) shift(16);    // large
    }
}

// Long enough for the ring to wrap.
static void updates(void) {
    for (step = 0; step < 4000; ++step) {
        if (!is_fault("types", 1, 5)) update(8, MPI_INT);  // types
        update(8, MPI_FLOAT);
    }
}

static void start_all(MPI_Request* requests, int count) {
    for (int at = 0; at < count; ++at) MPI_Start(&requests[at]);
    MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

// A rank at either end of the row has fewer requests to start.
static void persistent_halos(void) {
    double cells[2][4];
    MPI_Request requests[2][4];
    int count = 0;
    for (int peer = rank - 1; peer <= rank + 1; peer += 2) {
        if (peer != left && peer != right) continue;
        for (int field = 0; field < 2; ++field) {
            MPI_Recv_init(&cells[field][count], 1, MPI_DOUBLE, peer, 4 + field, MPI_COMM_WORLD,
                          &requests[field][count]);
            MPI_Send_init(&cells[field][count + 1], 1, MPI_DOUBLE, peer, 4 + field, MPI_COMM_WORLD,
                          &requests[field][count + 1]);
        }
        count += 2;
    }
    for (step = 0; step < 10; ++step) {
        start_all(requests[0], count);
        if (!is_fault("persistent", 2, 5)) start_all(requests[1], count);  // persistent
    }
    for (int at = 0; at < 2 * count; ++at) MPI_Request_free(&requests[at % 2][at / 2]);
}

// No earlier message shows which lines belong together.
static void from_the_start(void) {
    step = 0;
    if (!is_fault("first", 1, 0)) update(8, MPI_DOUBLE);  // first
    update(16, MPI_DOUBLE);
}

// One line's sends always go to the other's receives, until a count is wrong.
static void swap(int count, int peer) {
    double out[64] = {0}, in[64];
    MPI_Sendrecv(out, count, MPI_DOUBLE, peer, 3, in, 8, MPI_DOUBLE, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
static void both_ways(void) {
    for (step = 0; step < 10; ++step) {
        swap(8, rank < 2 ? rank + 1 : MPI_PROC_NULL);
        swap(is_fault("count", 1, 5) ? 9 : 8, rank > 0 ? rank - 1 : MPI_PROC_NULL);  // count
    }
}

int main(int argc, char** argv) {
    int size = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    left = (rank + size - 1) % size;
    right = (rank + 1) % size;
    fault = argv[1];
    from_the_start();
    both_ways();
    persistent_halos();
    updates();
    shifts();
    return MPI_Finalize();
}
