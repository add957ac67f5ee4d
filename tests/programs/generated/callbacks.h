/* Steps in which MPI calls the program back, and the program calls MPI again from there. */
#pragma once

#include "collectives.h"
#include "messages.h"

/* As PETSc does, a library keeps a communicator of its own in an attribute of its user's. */
static int copy_inner(MPI_Comm outer, int key, void* extra, void* inner, void* copy, int* copied) {
    Team* team = inner;
    keep(team, sum_over(team->comm, new_value(team)));
    *copied = 0;
    return MPI_SUCCESS;
}

static int delete_inner(MPI_Comm outer, int key, void* inner, void* extra) {
    Team* team = inner;
    relay(team);
    keep(team, sum_over(team->comm, new_value(team)));
    return MPI_Comm_free(&team->comm);
}

static void attribute_callbacks(Team* team) {
    int key = 0;
    MPI_Comm outer, inner, copy;
    MPI_Comm_dup(team->comm, &outer);
    MPI_Comm_dup(team->comm, &inner);
    Team library = team_within(team, inner, 0);
    MPI_Comm_create_keyval(copy_inner, delete_inner, &key, NULL);
    MPI_Comm_set_attr(outer, key, &library);
    MPI_Comm_dup(outer, &copy);
    MPI_Comm_free(&copy);
    if (agree(team, 2)) MPI_Comm_delete_attr(outer, key);
    MPI_Comm_free(&outer);
    MPI_Comm_free_keyval(&key);
    team->checksum += library.checksum;
}

static Team* handling;

static void agree_on_error(MPI_Comm* comm, int* error, ...) {
    dawdle(handling);
    keep(handling, sum_over(*comm, new_value(handling)));
}

/* Some ranks make the collective in their handler, and the others outside it. */
/* Under MPI_THREAD_MULTIPLE, MPICH 4.0 aborts when an error handler makes a call. */
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION < 40300000
enum { HANDLERS_MAY_CALL = 0 };
#else
enum { HANDLERS_MAY_CALL = 1 };
#endif

static void error_handler(Team* team) {
    int unused = 0;
    MPI_Comm comm;
    MPI_Errhandler handler;
    MPI_Comm_dup(team->comm, &comm);
    MPI_Comm_create_errhandler(agree_on_error, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    handling = team;
    const int way = choose(team, 3);
    switch (HANDLERS_MAY_CALL ? way : 2) {
        case 0:
            MPI_Comm_call_errhandler(comm, MPI_ERR_OTHER);
            break;
        case 1:
            MPI_Send(&unused, 1, MPI_INT, team->size, 0, comm);
            break;
        default:
            agree_on_error(&comm, &unused);
    }
    MPI_Comm_free(&comm);
    MPI_Errhandler_free(&handler);
}

static void add(void* in, void* in_out, int* count, MPI_Datatype* type) {
    MPI_Reduce_local(in, in_out, *count, *type, MPI_SUM);
}

static void add_by_hand(void* in, void* in_out, int* count, MPI_Datatype* type) {
    for (int at = 0; at < *count; ++at) ((int*)in_out)[at] += ((int*)in)[at];
}

static void own_reduction(Team* team) {
    int value = new_value(team);
    MPI_Op operation;
    MPI_Op_create(choose(team, 2) ? add : add_by_hand, 1, &operation);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, operation, team->comm);
    MPI_Op_free(&operation);
    keep(team, value);
}
