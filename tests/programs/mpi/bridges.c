// Legal intercommunicators between two ranks, whose sides do not make them alike.
#include <mpi.h>
#include <pthread.h>

static int rank;

static void use(MPI_Comm bridge) {
    MPI_Barrier(bridge);
    MPI_Comm_disconnect(&bridge);
}

static void* make_a_call(void* unused) {
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

int main(int argc, char** argv) {
    int provided;
    char port[MPI_MAX_PORT_NAME] = "";
    MPI_Comm bridge;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
    (rank == 0 ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &bridge);
    use(bridge);

    if (rank == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, make_a_call, NULL);
        pthread_join(thread, NULL);
    }
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, !rank, 0, &bridge);
    use(bridge);
    return MPI_Finalize();
}
