/* Steps of collectives, which ranks match from different lines and with different but equivalent arguments. */
#pragma once

#include "team.h"

static void barrier(Team* team) {
    if (choose(team, 2)) {
        MPI_Barrier(team->comm);
    } else {
        MPI_Barrier(team->comm);
    }
}

static void broadcast(Team* team) {
    const int root = agree(team, team->size), pairs = agree(team, 4);
    int values[6];
    for (int at = 0; at < COUNT(values); ++at) values[at] = new_value(team);
    if (choose(team, 2)) {
        MPI_Bcast(values, 2 * pairs, MPI_INT, root, team->comm);
    } else {
        MPI_Datatype pair;
        MPI_Type_contiguous(2, MPI_INT, &pair);
        MPI_Type_commit(&pair);
        MPI_Bcast(values, pairs, pair, root, team->comm);
        MPI_Type_free(&pair);
    }
    keep_all(team, values, COUNT(values));
}

static int sum_over(MPI_Comm comm, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
}

static int sum_by_other_name(MPI_Comm comm, int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, comm);
    return value;
}

static void sums(Team* team) {
    for (int left = 1 + agree(team, 5); left > 0; --left)
        keep(team, (choose(team, 2) ? sum_over : sum_by_other_name)(team->comm, new_value(team)));
}

static void reduce(Team* team) {
    const MPI_Op operations[] = {MPI_SUM, MPI_MAX, MPI_MIN, MPI_BXOR};
    const MPI_Op operation = operations[agree(team, COUNT(operations))];
    const int root = agree(team, team->size);
    int value = new_value(team), so_far = 0;
    if (team->rank == root) {
        int result = 0;
        MPI_Reduce(&value, &result, 1, MPI_INT, operation, root, team->comm);
        keep(team, result);
    } else {
        MPI_Reduce(&value, NULL, 1, MPI_INT, operation, root, team->comm);
    }
    MPI_Scan(&value, &so_far, 1, MPI_INT, operation, team->comm);
    keep(team, so_far);
}

/* What only the root's arguments say, the others leave as nonsense. */
static void gather_and_scatter(Team* team) {
    const int root = agree(team, team->size);
    int value = new_value(team), all[MOST_RANKS];
    if (team->rank == root) {
        all[root] = value;
        MPI_Gather(MPI_IN_PLACE, 0, MPI_BYTE, all, 1, MPI_INT, root, team->comm);
        keep_all(team, all, team->size);
        MPI_Scatter(all, 1, MPI_INT, &value, 1, MPI_INT, root, team->comm);
    } else {
        MPI_Gather(&value, 1, MPI_INT, NULL, choose(team, 9), MPI_DOUBLE, root, team->comm);
        MPI_Scatter(NULL, choose(team, 9), MPI_CHAR, &value, 1, MPI_INT, root, team->comm);
    }
    keep(team, value);
}

static void uneven_exchange(Team* team) {
    const int shift = agree(team, 3), value = new_value(team);
    int sent[2 * MOST_RANKS], got[2 * MOST_RANKS] = {0}, places[MOST_RANKS], to[MOST_RANKS], from[MOST_RANKS];
    for (int at = 0; at < COUNT(sent); ++at) sent[at] = value + at;
    for (int peer = 0; peer < team->size; ++peer) {
        places[peer] = 2 * peer;
        to[peer] = (shift + team->rank + 2 * peer) % 3;
        from[peer] = (shift + peer + 2 * team->rank) % 3;
    }
    MPI_Alltoallv(sent, to, places, MPI_INT, got, from, places, MPI_INT, team->comm);
    keep_all(team, got, COUNT(got));
    for (int peer = 0; peer < team->size; ++peer) from[peer] = (shift + peer) % 3;
    MPI_Allgatherv(sent, from[team->rank], MPI_INT, got, from, places, MPI_INT, team->comm);
    keep_all(team, got, COUNT(got));
}

static void overlapped_collectives(Team* team) {
    int value = new_value(team), told = value, sum = 0, all[MOST_RANKS];
    MPI_Request requests[4];
    MPI_Iallreduce(&value, &sum, 1, MPI_INT, MPI_SUM, team->comm, &requests[0]);
    MPI_Ibcast(&told, 1, MPI_INT, agree(team, team->size), team->comm, &requests[1]);
    run_steps(team);
    MPI_Iallgather(&value, 1, MPI_INT, all, 1, MPI_INT, team->comm, &requests[2]);
    MPI_Ibarrier(team->comm, &requests[3]);
    complete(team, COUNT(requests), requests);
    keep(team, sum + told);
    keep_all(team, all, team->size);
}

static void persistent_collective(Team* team) {
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    int value = 0, sum = 0;
    MPI_Request request;
    MPI_Allreduce_init(&value, &sum, 1, MPI_INT, MPI_SUM, team->comm, MPI_INFO_NULL, &request);
    for (int left = agree(team, 4); left > 0; --left) {
        value = new_value(team);
        MPI_Start(&request);
        dawdle(team);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        keep(team, sum);
    }
    MPI_Request_free(&request);
#endif
}
