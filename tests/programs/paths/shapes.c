// Stacks of awkward shapes. In each, rank 0 alone makes one more sum than the others, unless the argument ends in "!".
#define _GNU_SOURCE
#include <alloca.h>
#include <mpi.h>
#include <string.h>
#include <ucontext.h>

#define APART __attribute__((noinline))

static int rank, faulty;
static volatile int returns;

APART static void sum(void) {
    int value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);  // sum
    returns += value;
}

static int strays(int step) { return faulty && rank == 0 && step == 5; }

APART static void descend(int depth, int step) {
    if (depth > 0) descend(depth - 1, step);
    if (depth == 0 && strays(step)) sum();  // recursion
    if (depth == 0) sum();
    ++returns;
}

// The same stack pointer is reached by different paths, and one path by different stack pointers.
APART static void on_padding(size_t bytes) {
    volatile char* padding = alloca(bytes);
    padding[0] = 0;
    sum();
    returns += padding[0];
}
APART static void padded(int step) {
    on_padding(16 + 16 * (step % 3));
    if (strays(step)) on_padding(16);  // alloca
    on_padding(48 - 16 * (step % 3));
    ++returns;
}

APART static void report(int step) {
    ++returns;
    if (strays(step)) sum();  // tail
}

static ucontext_t scheduler, task;
static void run_task(void) {
    for (int step = 0; step < 10; ++step) {
        if (strays(step)) sum();
        sum();
        swapcontext(&task, &scheduler);
    }
}
static void schedule(void) {
    static char stack[1 << 18];
    getcontext(&task);
    task.uc_stack.ss_sp = stack;
    task.uc_stack.ss_size = sizeof stack;
    makecontext(&task, run_task, 0);
    for (int step = 0; step < 10; ++step) swapcontext(&scheduler, &task);
}

// Each of its 2^depth leaves has a path of its own.
APART static void branch(int depth) {
    if (depth == 0) {
        MPI_Barrier(MPI_COMM_SELF);
    } else {
        branch(depth - 1);
        ++returns;
        branch(depth - 1);
    }
    ++returns;
}

static int is(const char* argument, const char* name) { return strncmp(argument, name, strlen(name)) == 0; }

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    faulty = strchr(argv[1], '!') == NULL;
    if (is(argv[1], "coroutine")) schedule();
    if (is(argv[1], "full")) branch(15);
    for (int step = 0; step < 10; ++step) {
        if (is(argv[1], "recursion") || is(argv[1], "full")) descend(3, step);
        if (is(argv[1], "uneven")) descend(1 + (rank + step) % 3 * 200, step);
        if (is(argv[1], "alloca")) padded(step);
        if (is(argv[1], "tail")) report(step);
        sum();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
