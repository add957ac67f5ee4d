/* Steps of point-to-point messages. None relies on MPI to buffer a send. */
#pragma once

#include "team.h"

static void send_somehow(Team* team, int value, int to, int tag) {
    MPI_Request request;
    dawdle(team);
    switch (choose(team, 5)) {
        case 0:
            MPI_Ssend(&value, 1, MPI_INT, to, tag, team->comm);
            break;
        case 1:
            MPI_Bsend(&value, 1, MPI_INT, to, tag, team->comm);
            break;
        case 2:
            MPI_Issend(&value, 1, MPI_INT, to, tag, team->comm, &request);
            complete(team, 1, &request);
            break;
        default:
            MPI_Send(&value, 1, MPI_INT, to, tag, team->comm);
    }
}

static int receive_somehow(Team* team, int from, int tag) {
    int value = 0, found = 0;
    MPI_Status status;
    MPI_Request request;
    MPI_Message message;
    dawdle(team);
    switch (choose(team, 6)) {
        case 0:
            MPI_Probe(from, tag, team->comm, &status);
            MPI_Recv(&value, 1, MPI_INT, status.MPI_SOURCE, status.MPI_TAG, team->comm, MPI_STATUS_IGNORE);
            break;
        case 1:
            MPI_Mprobe(from, tag, team->comm, &message, MPI_STATUS_IGNORE);
            MPI_Mrecv(&value, 1, MPI_INT, &message, &status);
            break;
        case 2:
            for (; !found; usleep(20)) MPI_Improbe(from, tag, team->comm, &found, &message, &status);
            MPI_Imrecv(&value, 1, MPI_INT, &message, &request);
            complete(team, 1, &request);
            break;
        case 3:
            MPI_Irecv(&value, 1, MPI_INT, from, tag, team->comm, &request);
            complete(team, 1, &request);
            break;
        default:
            MPI_Recv(&value, 1, MPI_INT, from, tag, team->comm, choose(team, 2) ? &status : MPI_STATUS_IGNORE);
    }
    return value;
}

static void relay(Team* team) {
    const int tag = new_tag(team);
    int value = new_value(team);
    if (team->rank > 0) value += receive_somehow(team, choose(team, 2) ? team->rank - 1 : MPI_ANY_SOURCE, tag);
    if (team->rank + 1 < team->size) send_somehow(team, value, team->rank + 1, tag);
    keep(team, value);
}

static void shift(Team* team) {
    const int tag = new_tag(team), wraps = agree(team, 2);
    const int to = wraps || team->rank + 1 < team->size ? neighbour(team, 1) : MPI_PROC_NULL;
    const int from = wraps || team->rank > 0 ? neighbour(team, -1) : MPI_PROC_NULL;
    int value = new_value(team), got = value;
    if (choose(team, 2)) {
        MPI_Sendrecv(&value, 1, MPI_INT, to, tag, &got, 1, MPI_INT, from, tag, team->comm, MPI_STATUS_IGNORE);
    } else {
        MPI_Sendrecv_replace(&got, 1, MPI_INT, to, tag, from, tag, team->comm, MPI_STATUS_IGNORE);
    }
    keep(team, got);
}

/* On a communicator of its own, where MPI_ANY_TAG can take no other step's message. */
static void collect_from_anyone(Team* parent) {
    MPI_Comm comm;
    MPI_Comm_dup(parent->comm, &comm);
    Team team = team_within(parent, comm, 0);
    const int root = agree(&team, team.size), each = 1 + agree(&team, 3), value = new_value(&team);
    if (team.rank == root) {
        for (int left = each * (team.size - 1); left > 0; --left)
            keep(parent, receive_somehow(&team, MPI_ANY_SOURCE, MPI_ANY_TAG));
    } else {
        for (int sent = 0; sent < each; ++sent) send_somehow(&team, value + sent, root, choose(&team, 100));
    }
    MPI_Comm_free(&comm);
}

static void overlapped_messages(Team* team) {
    const int tag = new_tag(team), value = new_value(team), any = choose(team, 2);
    int got[MOST_RANKS];
    MPI_Request requests[2 * MOST_RANKS];
    for (int peer = 0; peer < team->size; ++peer)
        MPI_Irecv(&got[peer], 1, MPI_INT, any ? MPI_ANY_SOURCE : peer, tag, team->comm, &requests[peer]);
    if (agree(team, 2)) run_steps(team);
    for (int peer = 0; peer < team->size; ++peer)
        MPI_Isend(&value, 1, MPI_INT, peer, tag, team->comm, &requests[team->size + peer]);
    if (agree(team, 2)) run_steps(team);
    complete(team, 2 * team->size, requests);
    for (int peer = 0; peer < team->size; ++peer) keep(team, got[peer]);
}

static void persistent_messages(Team* team) {
    const int tag = new_tag(team), from = choose(team, 2) ? neighbour(team, -1) : MPI_ANY_SOURCE;
    int value = 0, got = 0;
    MPI_Request requests[2];
    MPI_Recv_init(&got, 1, MPI_INT, from, tag, team->comm, &requests[0]);
    (choose(team, 2) ? MPI_Send_init : MPI_Ssend_init)(&value, 1, MPI_INT, neighbour(team, 1), tag, team->comm,
                                                       &requests[1]);
    for (int left = agree(team, 4); left > 0; --left) {
        value = new_value(team);
        MPI_Startall(2, requests);
        complete(team, 2, requests);
        keep(team, got);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void cancelled_receive(Team* team) {
    int unused = 0, cancelled = 0;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, new_tag(team), team->comm, &request);
    run_steps(team);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    keep(team, cancelled);
}
