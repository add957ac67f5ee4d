// An ordinary job, to be run in unusual surroundings. With "faulty", rank 1 reduces by another operation.
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

#ifdef OWN_SANITIZER_OPTIONS
const char* __asan_default_options(void) { return "detect_leaks=0"; }
#endif

int main(int argc, char** argv) {
    int rank, sum = 1;
    char name[32];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "%d.h5", rank);
    for (int step = 0; step < 3; ++step) {
        H5Fclose(H5Fcreate(name, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
        MPI_Barrier(MPI_COMM_WORLD);
    }
    const MPI_Op operation = argc > 1 && strcmp(argv[1], "faulty") == 0 && rank == 1 ? MPI_MAX : MPI_SUM;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, operation, MPI_COMM_WORLD);  // culprit
    if (rank == 0) printf("sum %d\n", sum);
    return MPI_Finalize();
}
