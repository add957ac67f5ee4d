/* Steps that make a communicator, run further steps on it, and free it. */
#pragma once

#include "collectives.h"

static void use_and_free(Team* parent, MPI_Comm comm, int colour) {
    if (comm == MPI_COMM_NULL) {
        agree(parent, 1);
        return;
    }
    Team team = team_within(parent, comm, colour);
    run_steps(&team);
    parent->checksum += team.checksum;
    MPI_Comm_free(&comm);
}

static void duplicate(Team* team) {
    MPI_Comm comm;
    MPI_Request request;
    if (agree(team, 2) && !team->in_thread) {
        MPI_Comm_idup(team->comm, &comm, &request);
        complete(team, 1, &request);
    } else {
        MPI_Comm_dup(team->comm, &comm);
    }
    use_and_free(team, comm, 0);
}

static void split(Team* team) {
    const int colours = 1 + agree(team, 3), left_out = agree(team, 2 * team->size), order = agree(team, 3) - 1;
    const int colour = team->rank == left_out ? MPI_UNDEFINED : team->rank % colours;
    MPI_Comm comm;
    MPI_Comm_split(team->comm, colour, order * team->rank, &comm);
    use_and_free(team, comm, colour);
}

static void subgroup(Team* team) {
    const int left_out = agree(team, team->size), tag = new_tag(team);
    MPI_Group all, rest;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Comm_group(team->comm, &all);
    MPI_Group_excl(all, team->size > 1, &left_out, &rest);
    if (agree(team, 2)) {
        MPI_Comm_create(team->comm, rest, &comm);
    } else if (team->rank != left_out || team->size == 1) {
        MPI_Comm_create_group(team->comm, rest, tag, &comm);
    }
    MPI_Group_free(&rest);
    MPI_Group_free(&all);
    use_and_free(team, comm, 0);
}

static void grid(Team* team) {
    const int wraps = 0, value = new_value(team);
    int beside[2] = {0, 0};
    MPI_Comm comm;
    MPI_Cart_create(team->comm, 1, &team->size, &wraps, 0, &comm);
    MPI_Neighbor_allgather(&value, 1, MPI_INT, beside, 1, MPI_INT, comm);
    keep_all(team, beside, COUNT(beside));
    use_and_free(team, comm, 0);
}

static void bridge(Team* team) {
    if (team->size == 1) return;
    const int side = team->rank % 2, tag = new_tag(team);
    int value = new_value(team), other_sides = 0;
    MPI_Comm half, across, merged;
    MPI_Comm_split(team->comm, side, 0, &half);
    MPI_Intercomm_create(half, 0, team->comm, !side, tag, &across);
    MPI_Allreduce(&value, &other_sides, 1, MPI_INT, MPI_SUM, across);
    dawdle(team);
    MPI_Bcast(&value, 1, MPI_INT, side == 1 ? 0 : team->rank == 0 ? MPI_ROOT : MPI_PROC_NULL, across);
    keep(team, value + other_sides);
    MPI_Intercomm_merge(across, side, &merged);
    MPI_Comm_free(&across);
    use_and_free(team, half, side);
    use_and_free(team, merged, 0);
}

/* Nonblocking collectives on two communicators may start in either order. */
static void crossed_order(Team* team) {
    const int first = choose(team, 2);
    int values[2] = {new_value(team), 0};
    MPI_Comm comms[2] = {team->comm};
    MPI_Request requests[2];
    MPI_Comm_dup(team->comm, &comms[1]);
    MPI_Iallreduce(MPI_IN_PLACE, &values[first], 1, MPI_INT, MPI_SUM, comms[first], &requests[0]);
    dawdle(team);
    MPI_Iallreduce(MPI_IN_PLACE, &values[!first], 1, MPI_INT, MPI_SUM, comms[!first], &requests[1]);
    complete(team, 2, requests);
    keep_all(team, values, COUNT(values));
    MPI_Comm_free(&comms[1]);
}
