// Four threads a rank make calls at once, each on a communicator of its own: threads [fixed].
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

enum { THREADS = 4, STEPS = 150 };

static MPI_Comm parents[THREADS];
static int rank, faulty, totals[THREADS];

static void* work(void* argument) {
    const int self = (int)((MPI_Comm*)argument - parents);
    for (int step = 0; step < STEPS; ++step) {
        MPI_Comm own;
        MPI_Request request;
        int got, sum;
        MPI_Comm_dup(parents[self], &own);
        MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, self, MPI_COMM_WORLD, &request);
        MPI_Send(&step, 1, MPI_INT, !rank, self, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        const int wrong = faulty && rank == 1 && self == 2 && step == 100;
        MPI_Allreduce(&got, &sum, 1, MPI_INT, wrong ? MPI_MAX : MPI_SUM, own);  // culprit
        totals[self] += sum;
        MPI_Comm_free(&own);
    }
    return NULL;
}

int main(int argc, char** argv) {
    int provided;
    pthread_t threads[THREADS];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    faulty = argc == 1;
    for (int at = 0; at < THREADS; ++at) MPI_Comm_dup(MPI_COMM_WORLD, &parents[at]);
    for (int at = 0; at < THREADS; ++at) pthread_create(&threads[at], NULL, work, &parents[at]);
    for (int at = 0; at < THREADS; ++at) pthread_join(threads[at], NULL);
    if (rank == 0) printf("%d\n", totals[0] + totals[1] + totals[2] + totals[3]);
    return MPI_Finalize();
}
