/* A step of one-sided calls, under each kind of synchronisation. */
#pragma once

#include "team.h"

static void add_to(Team* team, int target, MPI_Win window, const int* value) {
    dawdle(team);
    MPI_Accumulate(value, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, window);
}

static void between_fences(Team* team, MPI_Win window, int value) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    add_to(team, neighbour(team, 1), window, &value);
    if (agree(team, 2)) run_steps(team);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
}

static void under_one_lock(Team* team, MPI_Win window, int value) {
    const int target = agree(team, team->size);
    MPI_Win_lock(choose(team, 2) ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, target, 0, window);
    add_to(team, target, window, &value);
    MPI_Win_unlock(target, window);
}

static void under_all_locks(Team* team, MPI_Win window, int value) {
    MPI_Win_lock_all(0, window);
    add_to(team, neighbour(team, -1), window, &value);
    MPI_Win_flush_all(window);
    if (agree(team, 2)) run_steps(team);
    MPI_Win_unlock_all(window);
}

static void between_neighbours(Team* team, MPI_Win window, int value) {
    const int target = neighbour(team, 1), origin = neighbour(team, -1);
    MPI_Group all, targets, origins;
    MPI_Comm_group(team->comm, &all);
    MPI_Group_incl(all, 1, &target, &targets);
    MPI_Group_incl(all, 1, &origin, &origins);
    MPI_Win_post(origins, 0, window);
    MPI_Win_start(targets, 0, window);
    add_to(team, target, window, &value);
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
    MPI_Group_free(&all);
}

static void one_sided(Team* team) {
    void (*const epochs[])(Team*, MPI_Win, int) = {between_fences, under_one_lock, under_all_locks, between_neighbours};
    int* cell = NULL;
    MPI_Win window;
    MPI_Win_allocate(16 << choose(team, 3), sizeof(int), MPI_INFO_NULL, team->comm, &cell, &window);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, team->rank, 0, window);
    *cell = 0;
    MPI_Win_unlock(team->rank, window);
    MPI_Barrier(team->comm);
    for (int left = 1 + agree(team, 2); left > 0; --left) {
        const int kind = agree(team, COUNT(epochs));
        epochs[kind](team, window, new_value(team));
        MPI_Barrier(team->comm);
    }
    MPI_Win_lock(MPI_LOCK_SHARED, team->rank, 0, window);
    keep(team, *cell);
    MPI_Win_unlock(team->rank, window);
    MPI_Win_free(&window);
}
