// What MPI 4 added: mpi4 sessions|persistent|large [fixed]. Exits with 77 where the MPI lacks it.
#include <mpi.h>
#include <string.h>

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static int rank, faulty, in, out;

static MPI_Op operation(void) { return faulty && rank == 1 ? MPI_MAX : MPI_SUM; }

static int sessions(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm all;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "tests", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
    MPI_Comm_rank(all, &rank);
    MPI_Allreduce(&in, &out, 1, MPI_INT, operation(), all);  // sessions
    MPI_Group_free(&group);
    MPI_Comm_free(&all);
    return MPI_Session_finalize(&session);
}

// The starts need not be in one order, but there must be equally many.
static void persistent(void) {
    MPI_Request requests[2];
    MPI_Allreduce_init(&in, &out, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);  // persistent
    MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    for (int step = 0; step < 3; ++step) {
        MPI_Start(&requests[1]);
        if (!(faulty && rank == 1 && step == 2)) MPI_Start(&requests[0]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

// The two forms of a call match each other.
static int large(void) {
#if MPI_VERSION >= 4
    if (rank == 1) MPI_Allreduce_c(&in, &out, 1, MPI_INT, operation(), MPI_COMM_WORLD);  // large
    if (rank != 1) MPI_Allreduce(&in, &out, 1, MPI_INT, operation(), MPI_COMM_WORLD);
    return 0;
#else
    return 77;
#endif
}

int main(int argc, char** argv) {
    faulty = argc == 2;
    if (!strcmp(argv[1], "sessions")) return sessions();
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int status = !strcmp(argv[1], "large") ? large() : (persistent(), 0);
    MPI_Finalize();
    return status;
}
#else
int main(void) { return 77; }
#endif
