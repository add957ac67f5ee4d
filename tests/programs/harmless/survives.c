// Rank 2 dies, and the others go on by ULFM. They are interrupted at different calls, and one is slow to recover.
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

// This needs mpi.h first.
#include <mpi-ext.h>

int main(int argc, char** argv) {
    int rank, survivors = 1;
    MPI_Comm team, rest;
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &team);
    MPI_Barrier(team);
    if (rank == 2) raise(SIGKILL);
    if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, 2, 0, team, MPI_STATUS_IGNORE);
        sleep(2);
        MPIX_Comm_revoke(team);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, team, MPI_STATUS_IGNORE);
        MPI_Barrier(team);
    }
    MPIX_Comm_shrink(team, &rest);
    MPI_Allreduce(MPI_IN_PLACE, &survivors, 1, MPI_INT, MPI_SUM, rest);
    if (rank == 0) printf("%d survive\n", survivors);
    MPI_Comm_free(&rest);
    MPI_Comm_free(&team);
    // After a death, Open MPI's MPI_Finalize hangs now and then by itself. The test ends the job instead.
    fflush(stdout);
    return pause();
}
