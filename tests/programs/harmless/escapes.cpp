// Rank 0's error handler leaves MPI_Recv by a jump or an exception, many times over. Rank 0 is then slow, while rank 1
// waits for it. At last they deadlock, if there is a third argument.
#define OMPI_SKIP_MPICXX
#define MPICH_SKIP_MPICXX
#include <mpi.h>
#include <unistd.h>

#include <csetjmp>
#include <csignal>
#include <string>

namespace {

struct Failure {};
std::jmp_buf recovered;
volatile std::sig_atomic_t time_is_up = 0;

void jump(MPI_Comm* /*unused*/, int* /*unused*/, ...) { std::longjmp(recovered, 1); }
void throw_failure(MPI_Comm* /*unused*/, int* /*unused*/, ...) { throw Failure{}; }

// Far down the stack, where the calls that follow the jump overwrite nothing.
[[gnu::noinline]] void fail(MPI_Comm comm) {
    int values[16384];
    MPI_Recv(values, -1, MPI_INT, 1, 0, comm, MPI_STATUS_IGNORE);
}

void fail_and_recover(MPI_Comm comm) {
    try {
        if (setjmp(recovered) == 0) fail(comm);
    } catch (const Failure&) {
    }
}

void compute(unsigned seconds) {
    std::signal(SIGALRM, [](int) { time_is_up = 1; });
    alarm(seconds);
    while (time_is_up == 0) {
    }
    std::signal(SIGALRM, SIG_DFL);
}

}  // namespace

int main(int argc, char** argv) {
    const std::string way = argv[1];
    const std::string then = argv[2];
    int rank = 0;
    MPI_Comm comm;
    MPI_Comm untouched;
    MPI_Errhandler handler;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_create_errhandler(way == "jumps" ? jump : throw_failure, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Comm_dup(comm, &untouched);
    if (rank == 0) {
        for (int round = 0; round < 20; ++round) fail_and_recover(comm);
        // No later call shows that this one has been left.
        fail_and_recover(untouched);
        if (then == "sleeps") sleep(2);
        if (then == "computes") compute(2);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 3) MPI_Recv(nullptr, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);  // waits
    MPI_Comm_free(&untouched);
    MPI_Comm_free(&comm);
    return MPI_Finalize();
}
