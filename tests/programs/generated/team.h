/* The ranks of one communicator, and the random draws that tell them what to do. */
#pragma once

#include <mpi.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

#define COUNT(array) ((int)(sizeof(array) / sizeof(*(array))))

enum { MOST_RANKS = 16 };

typedef struct {
    MPI_Comm comm;
    int rank, size;
    int depth;       /* of steps within steps */
    int in_thread;   /* other threads are running steps too */
    int tags;        /* used so far: each step has its own, so that no wildcard takes another's message */
    uint64_t agreed; /* draws that are the same on every member, and decide what is done */
    uint64_t own;    /* draws of this rank alone, which decide only how and when */
    uint64_t checksum;
} Team;

typedef void Step(Team*);

/* Runs a few steps, which may each run more. */
static void run_steps(Team* team);

/* SplitMix64's. */
static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static int draw(uint64_t* state, int bound) { return (int)(scramble(*state += 0x9e3779b97f4a7c15) % bound); }
static int agree(Team* team, int bound) { return draw(&team->agreed, bound); }
static int choose(Team* team, int bound) { return draw(&team->own, bound); }
static int new_tag(Team* team) { return team->tags++ % 32767; }
static int new_value(Team* team) { return agree(team, 1000) + 7 * team->rank; }
static int neighbour(const Team* team, int distance) { return (team->rank + distance + team->size) % team->size; }

/* A sum, since wildcards and threads leave the order of results open. */
static void keep(Team* team, int result) { team->checksum += scramble(team->agreed + result); }

static void keep_all(Team* team, const int* results, int count) {
    for (int at = 0; at < count; ++at) keep(team, results[at] * 31 + at);
}

static Team team_of(MPI_Comm comm, uint64_t seed) {
    Team team = {.comm = comm, .agreed = scramble(seed)};
    MPI_Comm_rank(comm, &team.rank);
    MPI_Comm_size(comm, &team.size);
    team.own = scramble(team.agreed + team.rank + 1);
    return team;
}

/* Every member of the parent must call this or `agree` once, to stay in step. */
static Team team_within(Team* parent, MPI_Comm comm, int colour) {
    Team team = team_of(comm, (uint64_t)agree(parent, 1 << 30) * MOST_RANKS + colour);
    team.depth = parent->depth;
    team.in_thread = parent->in_thread;
    return team;
}

static atomic_int dawdles_before_nap = -1;

/* A nap keeps the other ranks waiting for so long that rollcall looks for a deadlock. */
static void dawdle(Team* team) {
    if (choose(team, 8) == 0) usleep(choose(team, 500));
    if (dawdles_before_nap-- == 0) usleep(1600000);
}

/* In any of the ways that MPI has. */
static void complete(Team* team, int count, MPI_Request* requests) {
    MPI_Status statuses[2 * MOST_RANKS];
    int indices[2 * MOST_RANKS], done = 0, index = 0;
    dawdle(team);
    switch (choose(team, 7)) {
        case 0:
            while (count-- > 0) MPI_Wait(&requests[count], statuses);
            break;
        case 1:
            while (index != MPI_UNDEFINED) MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
            break;
        case 2:
            while (done != MPI_UNDEFINED) MPI_Waitsome(count, requests, &done, indices, statuses);
            break;
        case 3:
            for (; !done; usleep(20)) MPI_Testall(count, requests, &done, statuses);
            break;
        case 4:
            for (; index < count; index += done, usleep(20)) MPI_Test(&requests[index], &done, MPI_STATUS_IGNORE);
            break;
        case 5:
            for (; !done || index != MPI_UNDEFINED; usleep(20)) MPI_Testany(count, requests, &index, &done, statuses);
            break;
        default:
            MPI_Waitall(count, requests, statuses);
    }
}
