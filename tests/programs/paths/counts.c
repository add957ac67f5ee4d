/* Loops that run a different number of times on different ranks. The argument names the way. */
#include <mpi.h>
#include <string.h>

static int rank, size;
static double value;

static void pass_on(void) {
    double received = 0;
    MPI_Request requests[2];
    MPI_Irecv(&received, 1, MPI_DOUBLE, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(&value, 1, MPI_DOUBLE, (rank + 1) % size, 0, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Rank 0 is left in the exchange, short of the collective in which the other two differ. */
static void step_by_own_clock(void) {
    for (int time = 0; time < 100; time += 10 + 2 * (rank == 2)) {
        pass_on();
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); /* clock */
    }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void leave_out_a_send(void) {
    for (int step = 0; step < 6; ++step) {
        for (int peer = 0; peer < size; ++peer) {
            if (peer == rank || (step == 4 && rank == 0 && peer == 2)) continue;
            MPI_Send(&value, 1, MPI_DOUBLE, peer, 3, MPI_COMM_WORLD); /* send */
        }
        for (int peer = 0; peer < size; ++peer) {
            if (peer != rank) MPI_Recv(&value, 1, MPI_DOUBLE, peer, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
    }
}

static void send_one_more(void) {
    for (int step = 0; step < 6; ++step) {
        if (rank == 1 && step == 2) MPI_Send(&value, 1, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD); /* more */
        if (rank == 1) MPI_Send(&value, 1, MPI_DOUBLE, 0, 3, MPI_COMM_WORLD);
        if (rank == 0) MPI_Recv(&value, 1, MPI_DOUBLE, 1, 3, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(argv[1], "clock") == 0) step_by_own_clock();
    if (strcmp(argv[1], "send") == 0) leave_out_a_send();
    if (strcmp(argv[1], "more") == 0) send_one_more();
    return MPI_Finalize();
}
