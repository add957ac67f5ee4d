/* Goes on until the file "go" appears. The last rank is slow, unless the work is `even`. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

static void compute(double seconds) {
    for (double start = MPI_Wtime(); MPI_Wtime() - start < seconds;)
        for (volatile int i = 0; i < 100000; i++) continue;
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank, size, done = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int slow = rank == size - 1 && strcmp(argv[1], "even") != 0;
    while (!done) {
        if (slow) compute(0.3);  // works
        usleep(strcmp(argv[1], "even") == 0 ? 100000 : 1000);
        done = access("go", F_OK) == 0;
        if (strcmp(argv[1], "sends") != 0) {
            MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);  // meets
            continue;
        }
        /* Down a chain, so that rank 0 never waits for the slow rank itself. */
        if (!slow) MPI_Recv(&done, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // receives
        if (rank > 0) MPI_Send(&done, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD);                  // sends
    }
    return MPI_Finalize();
}
