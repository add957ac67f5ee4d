/* One-sided faults, and legal programs that are like them. Each argument names a scene, for three ranks. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static int rank, cells[16], values[16], results[16];
static MPI_Win window;

static void open_window(MPI_Aint size, int unit) {
    MPI_Win_create(cells, size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &window); /* window */
}

static MPI_Group group_of(int count, int first) {
    MPI_Group all, some;
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_incl(all, count, (int[]){first, first + 1}, &some);
    MPI_Group_free(&all);
    return some;
}

static void post_to(int count, int first) {
    MPI_Group origins = group_of(count, first);
    MPI_Win_post(origins, 0, window);
    MPI_Group_free(&origins);
}

static void start_on(int target, int assertion) {
    MPI_Group targets = group_of(1, target);
    MPI_Win_start(targets, assertion, window);
    MPI_Group_free(&targets);
}

static void put(int target, int at) { MPI_Put(values, 1, MPI_INT, target, at, 1, MPI_INT, window); }

static MPI_Datatype every_other(void) {
    MPI_Datatype type;
    MPI_Type_vector(4, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

static void no_epoch(void) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    if (rank == 0) MPI_Put(values, 1, MPI_INT, 1, 0, 1, MPI_INT, window); /* no_epoch */
}

static void other_target_locked(void) {
    if (rank != 0) return;
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Get(results, 1, MPI_INT, 2, 0, 1, MPI_INT, window); /* other_target_locked */
    MPI_Win_unlock(1, window);
}

static void fence_under_lock(void) {
    MPI_Win_lock_all(0, window);
    MPI_Win_fence(0, window); /* fence_under_lock */
    MPI_Win_unlock_all(window);
}

static void closing_fence_missing(void) {
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(values, 1, MPI_INT, 1, 0, 1, MPI_INT, window); /* closing_fence_missing */
}

static void complete_without_start(void) {
    if (rank == 2) MPI_Win_complete(window); /* complete_without_start */
}

static void start_without_post(void) {
    if (rank != 0) return;
    start_on(1, MPI_MODE_NOCHECK);
    MPI_Win_complete(window); /* start_without_post */
}

/* A line that has run thousands of times goes wrong. */
static void late_bad_target(void) {
    MPI_Win_fence(0, window);
    for (int step = 0; step <= 5000 && rank == 0; ++step)
        MPI_Put(values, 0, MPI_INT, step < 5000 ? 1 : 3, 0, 0, MPI_INT, window); /* late_bad_target */
    MPI_Win_fence(0, window);
}

/* MPI lets the types pass, so they are not why the job ends. */
static void crash_after_lapse(void) {
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(values, 1, MPI_INT, 1, 0, 1, MPI_FLOAT, window);
    MPI_Win_fence(0, window);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) abort();
    MPI_Win_fence(0, window);
}

/* The access would fit the origin's own window, and in the origin's unit it would fit the target's. */
static void beyond_window(void) {
    MPI_Win_free(&window);
    open_window(rank == 1 ? 32 : 64, rank == 1 ? 4 : 1);
    MPI_Datatype type = every_other();
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(values, 4, MPI_INT, 1, 2, 1, type, window); /* beyond_window */
    MPI_Win_fence(0, window);
    MPI_Type_free(&type);
}

static void more_than_fits(void) {
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Get(results, 2, MPI_INT, 1, 0, 3, MPI_INT, window); /* more_than_fits */
    MPI_Win_fence(0, window);
}

static void fetch_left_pending(void) {
    MPI_Request request;
    MPI_Win_lock_all(0, window);
    MPI_Rget_accumulate(values, 1, MPI_INT, results, 1, MPI_INT, 1, 0, 1, MPI_INT, MPI_SUM, window, &request);
    if (rank != 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
}

static void race_between_fences(void) {
    MPI_Datatype type = every_other();
    MPI_Win_fence(0, window);
    if (rank == 0) MPI_Put(values, 4, MPI_INT, 2, 0, 1, type, window);
    if (rank == 1) MPI_Get(results, 2, MPI_INT, 2, 5, 2, MPI_INT, window); /* race_between_fences */
    MPI_Win_fence(0, window);
    MPI_Type_free(&type);
}

static void race_in_one_post(void) {
    if (rank == 2) {
        post_to(2, 0);
        MPI_Win_wait(window);
    } else {
        start_on(2, 0);
        MPI_Put(values, 1, MPI_INT, 2, 3, 1, MPI_INT, window); /* race_in_one_post */
        MPI_Win_complete(window);
    }
}

static void race_under_shared_locks(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) return;
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    MPI_Put(values, 1, MPI_INT, 0, 1, 1, MPI_INT, window); /* race_under_shared_locks */
    MPI_Win_unlock(0, window);
}

static void only_flushed_locally(void) {
    if (rank != 0) return;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    put(1, 0);
    MPI_Win_flush_local(1, window);
    MPI_Get(results, 1, MPI_INT, 1, 0, 1, MPI_INT, window); /* only_flushed_locally */
    MPI_Win_unlock(1, window);
}

static void origin_changed(void) {
    MPI_Win_fence(0, window);
    if (rank == 1) MPI_Put(values, 2, MPI_INT, 0, 0, 2, MPI_INT, window); /* origin_changed */
    ++values[1];
    MPI_Win_fence(0, window);
}

static void legal_fences(void) {
    MPI_Datatype type = every_other();
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    if (rank < 2) MPI_Put(values, 4, MPI_INT, 2, 8 + rank, 1, type, window); /* interleaved, up to the last byte */
    MPI_Accumulate(values, 1, MPI_INT, 2, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Get(results, 1, MPI_INT, 2, 1, 1, MPI_INT, window);
    MPI_Put(values, 1, MPI_INT, MPI_PROC_NULL, 99, 1, MPI_INT, window);
    MPI_Put(values, 0, MPI_INT, 1, 16, 0, MPI_INT, window);
    for (int turn = 0; turn < 3; ++turn) {
        MPI_Win_fence(0, window);
        ++values[0];
        if (rank == turn) put(0, 0);
    }
    MPI_Win_fence(0, window);
    MPI_Type_free(&type);
}

/* The same bytes each time, in an order that a lock, a flush, a message or a post gives. */
static void legal_turns(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Get(results, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush_local(0, window);
    put(0, 0);
    MPI_Win_flush(0, window);
    ++values[0];
    put(0, 0);
    MPI_Win_unlock(0, window);

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_lock_all(0, window);
    if (rank > 0) put(0, 0);
    MPI_Win_unlock_all(window);
    if (rank == 1) MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);

    MPI_Barrier(MPI_COMM_WORLD);
    for (int origin = 0; origin < 2 && rank == 2; ++origin) {
        post_to(1, origin);
        for (int done = 0; !done;) MPI_Win_test(window, &done);
    }
    if (rank == 2) return;
    start_on(2, 0);
    put(2, 0);
    MPI_Win_complete(window);
}

int main(int argc, char** argv) {
#define SCENE(name) \
    {               \
        #name, name \
    }
    const struct {
        const char* name;
        void (*play)(void);
    } scenes[] = {SCENE(no_epoch),
                  SCENE(other_target_locked),
                  SCENE(fence_under_lock),
                  SCENE(closing_fence_missing),
                  SCENE(complete_without_start),
                  SCENE(start_without_post),
                  SCENE(late_bad_target),
                  SCENE(crash_after_lapse),
                  SCENE(beyond_window),
                  SCENE(more_than_fits),
                  SCENE(fetch_left_pending),
                  SCENE(race_between_fences),
                  SCENE(race_in_one_post),
                  SCENE(race_under_shared_locks),
                  SCENE(only_flushed_locally),
                  SCENE(origin_changed),
                  SCENE(legal_fences),
                  SCENE(legal_turns)};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int word = 1; word < argc; ++word) {
        size_t scene = 0;
        while (strcmp(scenes[scene].name, argv[word]) != 0) {
            if (++scene == sizeof scenes / sizeof *scenes) abort();
        }
        open_window(sizeof cells, sizeof(int));
        scenes[scene].play();
        MPI_Win_free(&window);
    }
    return MPI_Finalize();
}
