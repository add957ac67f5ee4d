/* Two ranks under MPI_THREAD_MULTIPLE, each with a second thread. The first argument names the function to run. */
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

static int rank;
static sem_t woken;
static atomic_int done;

static pthread_t start(void* (*work)(void*)) {
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    return thread;
}

static void receive(int from) { MPI_Recv(NULL, 0, MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); }  // waits

static void on_signal(int number) { sem_post(&woken); }

static void* send_when_woken(void* unused) {
    while (sem_wait(&woken) != 0) continue;
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    return NULL;
}

/* Legal, if the signal comes. */
static void awaits_signal(int number) {
    sem_init(&woken, 0, 0);
    signal(number, on_signal);
    const pthread_t thread = start(send_when_woken);
    receive(1 - rank);
    pthread_join(thread, NULL);
}

static void* poll_in_vain(void* unused) {
    for (int found = 0; !done; usleep(1000)) MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return NULL;
}

static void* receive_last_word(void* unused) {
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

/* Legal: service threads have nothing to do for longer than the timeout. */
static void serves(void) {
    const pthread_t poller = start(poll_in_vain), receiver = start(receive_last_word);
    for (int step = 0; step < 120; ++step) {
        usleep(50000);
        MPI_Barrier(MPI_COMM_WORLD);
    }
    done = 1;
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 2, MPI_COMM_WORLD);
    pthread_join(poller, NULL);
    pthread_join(receiver, NULL);
}

static void* beat(void* unused) {
    for (; !done; usleep(20000)) MPI_Barrier(MPI_COMM_SELF);
    return NULL;
}

static void hangs_beside_heartbeat(void) {
    start(beat);
    receive(1 - rank);
}

static void* receive_from_other(void* unused) {
    receive(1 - rank);
    done = 1;
    return NULL;
}

static void spins_on_hung_helper(void) {
    start(receive_from_other);
    while (!done) sched_yield();
}

static void hangs_beside_pool(void) {
#pragma omp parallel num_threads(3)
    ++done;
    receive(1 - rank);
}

int main(int argc, char** argv) {
    int level = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const char* way = argv[1];
    if (strcmp(way, "awaits SIGALRM") == 0) awaits_signal(SIGALRM);
    if (strcmp(way, "awaits SIGUSR1") == 0) awaits_signal(SIGUSR1);
    if (strcmp(way, "serves") == 0) serves();
    if (strcmp(way, "hangs_beside_heartbeat") == 0) hangs_beside_heartbeat();
    if (strcmp(way, "spins_on_hung_helper") == 0) spins_on_hung_helper();
    if (strcmp(way, "hangs_beside_pool") == 0) hangs_beside_pool();
    return MPI_Finalize();
}
