/* Steps in which several threads of a rank make calls at once. */
#pragma once

#include <pthread.h>

#include "messages.h"

static int threads_allowed;

/* On a communicator of one rank, MPICH 4.0 does not wake a receive for another thread's send. */
static int threads_may_talk(const Team* team) {
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40300000
    if (team->size == 1) return 0;
#endif
    return threads_allowed;
}

typedef struct {
    Team team;
    pthread_t thread;
} Helper;

static void start_helper(Team* parent, Helper* helper, void* (*work)(void*)) {
    MPI_Comm comm;
    MPI_Comm_dup(parent->comm, &comm);
    helper->team = team_within(parent, comm, 0);
    helper->team.in_thread = 1;
    pthread_create(&helper->thread, NULL, work, helper);
}

static void join_helper(Team* parent, Helper* helper) {
    pthread_join(helper->thread, NULL);
    parent->checksum += helper->team.checksum;
    MPI_Comm_free(&helper->team.comm);
}

static void* work_alongside(void* helper) {
    run_steps(&((Helper*)helper)->team);
    return NULL;
}

static void workers(Team* team) {
    if (!threads_allowed) return;
    Helper helpers[2];
    for (int at = 0; at < COUNT(helpers); ++at) start_helper(team, &helpers[at], work_alongside);
    for (int at = 0; at < COUNT(helpers); ++at) join_helper(team, &helpers[at]);
}

static void* await_last_word(void* helper) {
    Team* team = &((Helper*)helper)->team;
    keep(team, receive_somehow(team, MPI_ANY_SOURCE, MPI_ANY_TAG));
    return NULL;
}

static void service_thread(Team* team) {
    if (!threads_may_talk(team)) return;
    Helper helper;
    start_helper(team, &helper, await_last_word);
    team->in_thread = 1;
    run_steps(team);
    team->in_thread = 0;
    const int value = new_value(team);
    MPI_Send(&value, 1, MPI_INT, neighbour(team, 1), 0, helper.team.comm);
    join_helper(team, &helper);
}

static void* send_onwards(void* helper) {
    Team* team = &((Helper*)helper)->team;
    send_somehow(team, new_value(team), neighbour(team, 1), 0);
    return NULL;
}

/* The main threads all receive first, which would be a deadlock without the others. */
static void rescued_by_thread(Team* team) {
    if (!threads_may_talk(team)) return;
    int got = 0;
    Helper helper;
    start_helper(team, &helper, send_onwards);
    MPI_Recv(&got, 1, MPI_INT, neighbour(team, -1), 0, helper.team.comm, MPI_STATUS_IGNORE);
    keep(team, got);
    join_helper(team, &helper);
}
