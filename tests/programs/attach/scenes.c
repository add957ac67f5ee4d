// Jobs to attach to. Each rank writes its pid to ready.RANK just before its scene, and every scene ends when the test
// makes the file "go". Rank 1 is the odd one.
#include <errno.h>
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

static int rank;

static int may_go(void) { return access("go", F_OK) == 0; }

static void say_ready(void) {
    char name[32];
    snprintf(name, sizeof name, "ready.%d", rank);
    const int file = creat(name, 0600);
    dprintf(file, "%d", getpid());
    close(file);
}

// The name is the program's own, whatever it looks like.
static void mpi_wait_for_input(void) {
    char room[5000] = {0};
    while (!may_go()) usleep(200000 + room[rank]);  // sleeps
}

static int total(int own) {
    int sum = 0;
    MPI_Allreduce(&own, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // sums
    return sum;
}

static void* receive(void* value) {
    MPI_Recv(value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // receives
    return NULL;
}

// Rank 1 sleeps; 0, 2 and 3 wait for its message in three ways; any others go on to the barrier.
static void waits(int size) {
    int value = 0;
    if (rank == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, receive, &value);
        pthread_join(thread, NULL);
    } else if (rank == 1) {
        mpi_wait_for_input();  // waits-for-input
        for (int other = 0; other < 4 && other < size; ++other) {
            if (other != 1) MPI_Send(&value, 1, MPI_INT, other, 0, MPI_COMM_WORLD);
        }
    } else if (rank == 2) {
        MPI_Request request;
        MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);  // polls
    } else if (rank == 3) {
        receive(&value);
    }
    MPI_Barrier(MPI_COMM_WORLD);  // barrier
}

// Nearly all of its time is spent in one call, at one line.
static void loops(void) {
    for (int step = 1, stop = 0; !stop; ++step) stop = total(step % 16 == 0 && may_go());
}

static volatile sig_atomic_t signals_caught;
static void count_signal(int number) { signals_caught += number == SIGRTMIN; }

// Goes in and out of a call that any stop would interrupt, and counts signals that it sends itself.
static int is_disturbed(void) {
    const int poller = epoll_create1(0);
    struct epoll_event event;
    signal(SIGRTMIN, count_signal);
    int sent = 0;
    while (!may_go()) {
        if (epoll_wait(poller, &event, 1, sent % 64 == 0) < 0) return errno;
        sent += raise(SIGRTMIN) == 0;
    }
    return sent != signals_caught;
}

int main(int argc, char** argv) {
    int provided, size, failed = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
    say_ready();
    if (strcmp(argv[1], "waits") == 0) waits(size);
    if (strcmp(argv[1], "loops") == 0) loops();
    if (strcmp(argv[1], "late") == 0) {
        if (rank == 1) mpi_wait_for_input();
        total(1);
    }
    if (strcmp(argv[1], "touchy") == 0) failed = total(rank == 1 && is_disturbed());
    MPI_Finalize();
    return failed;
}
