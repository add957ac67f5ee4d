// Legal waits that look like deadlocks for a while. Four pairs of ranks go through one each, at the same time.
#include <mpi.h>
#include <pthread.h>
#include <unistd.h>

enum { PAUSE_S = 3 };

static MPI_Comm pair;
static int side, value;

static void* send_late(void* unused) {
    sleep(PAUSE_S);
    if (side == 0) MPI_Send(&side, 1, MPI_INT, 1, 0, pair);
    return unused;
}

// Each waits for the other, until a thread that has made no call yet steps in.
static void released_by_a_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_late, NULL);
    MPI_Recv(&value, 1, MPI_INT, !side, 0, pair, MPI_STATUS_IGNORE);
    if (side == 1) MPI_Send(&side, 1, MPI_INT, 0, 0, pair);
    pthread_join(thread, NULL);
}

static void poll_that_gives_up(void) {
    int there = 0;
    for (const double start = MPI_Wtime(); side == 0 && MPI_Wtime() < start + PAUSE_S; usleep(100)) {
        MPI_Iprobe(1, 0, pair, &there, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(pair);
}

// Both wait for each other, but one would also take a message from a rank that is asleep.
static void wildcard_with_a_slow_sender(void) {
    if (side == 0) MPI_Recv(&value, 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(pair);
}

static void slow_sender(void) {
    if (side == 1) return;
    sleep(PAUSE_S);
    MPI_Send(&side, 1, MPI_INT, 4, 1, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, rank / 2, 0, &pair);
    side = rank % 2;
    void (*const parts[])(void) = {released_by_a_thread, poll_that_gives_up, wildcard_with_a_slow_sender, slow_sender};
    parts[rank / 2]();
    MPI_Comm_free(&pair);
    return MPI_Finalize();
}
