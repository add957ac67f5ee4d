/* Runs the legal MPI program that each seed stands for, and prints a checksum of its results: legal FIRST LAST [naps].
   To cover another call, write a step and add it to a table here. */
#include <inttypes.h>
#include <stdlib.h>

#include "callbacks.h"
#include "collectives.h"
#include "communicators.h"
#include "files.h"
#include "messages.h"
#include "threads.h"
#include "windows.h"

static Step* const on_any_thread[] = {barrier,
                                      broadcast,
                                      sums,
                                      reduce,
                                      gather_and_scatter,
                                      uneven_exchange,
                                      overlapped_collectives,
                                      persistent_collective,
                                      relay,
                                      shift,
                                      overlapped_messages,
                                      persistent_messages,
                                      cancelled_receive,
                                      own_reduction};
/* Open MPI can deadlock when two threads make communicators at once. */
static Step* const making_communicators[] = {collect_from_anyone, duplicate, split, grid, crossed_order};
#ifdef OPEN_MPI
enum { THREADS_MAKE_COMMUNICATORS = 0 };
#else
enum { THREADS_MAKE_COMMUNICATORS = 1 };
#endif
/* MPI libraries are not dependable in these while other threads make calls. */
static Step* const on_lone_thread[] = {subgroup,    bridge,  attribute_callbacks, error_handler,    one_sided,
                                       shared_file, workers, service_thread,      rescued_by_thread};

/* Ranks come to one step by different call paths. */
static void directly(Step* step, Team* team) { step(team); }

static void by_detour(Step* step, Team* team) { (choose(team, 2) ? by_detour : directly)(step, team); }

static Step* next_step(Team* team) {
    const int making = !team->in_thread || THREADS_MAKE_COMMUNICATORS ? COUNT(making_communicators) : 0;
    const int number = agree(team, COUNT(on_any_thread) + making + (team->in_thread ? 0 : COUNT(on_lone_thread)));
    const int past_any = number - COUNT(on_any_thread);
    return past_any < 0        ? on_any_thread[number]
           : past_any < making ? making_communicators[past_any]
                               : on_lone_thread[past_any - making];
}

static void run_steps(Team* team) {
    enum { DEEPEST = 3, OUTERMOST_STEPS = 12 };
    if (team->depth == DEEPEST) return;
    ++team->depth;
    for (int left = team->depth == 1 ? OUTERMOST_STEPS : 1 + agree(team, 3); left > 0; --left) {
        Step* step = next_step(team);
        dawdle(team);
        if (choose(team, 2)) {
            directly(step, team);
        } else {
            by_detour(step, team);
        }
    }
    --team->depth;
}

static void run_seed(int seed, int naps) {
    static int tags;
    Team team = team_of(MPI_COMM_WORLD, seed);
    team.tags = tags;
    const int napper = agree(&team, team.size), when = agree(&team, 30);
    dawdles_before_nap = naps && seed % 20 == 0 && team.rank == napper ? when : -1;
    run_steps(&team);
    tags = team.tags;
    uint64_t checksum = 0;
    MPI_Reduce(&team.checksum, &checksum, 1, MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
    if (team.rank == 0) printf("seed %d: %016" PRIx64 "\n", seed, checksum);
    fflush(stdout);
}

/* MPI_Finalize calls this first, while MPI still works. */
static int at_finalize(MPI_Comm self, int key, void* value, void* extra) { return MPI_Barrier(MPI_COMM_WORLD); }

int main(int argc, char** argv) {
    const int first = atoi(argv[1]), last = atoi(argv[2]);
    static char buffer[1 << 20];
    void* detached = NULL;
    int level = 0, key = 0, size = 0;
    // A deadlock is proved in another way if only one thread may make calls.
    MPI_Init_thread(&argc, &argv, scramble(first) % 3 == 1 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &level);
    threads_allowed = level == MPI_THREAD_MULTIPLE;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, at_finalize, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Buffer_attach(buffer, sizeof(buffer));
    for (int seed = first; seed <= last; ++seed) run_seed(seed, argc > 3);
    MPI_Buffer_detach(&detached, &size);
    return MPI_Finalize();
}
