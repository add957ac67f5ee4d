/* A step that writes a file together, and reads it back. */
#pragma once

#include <stdio.h>

#include "team.h"

static void write_somehow(Team* team, MPI_File file, int value) {
    const MPI_Offset place = team->rank * sizeof(int);
    MPI_Request request;
    dawdle(team);
    switch (agree(team, 4)) {
        case 0:
            MPI_File_write_at_all(file, place, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
            break;
        case 1:
            MPI_File_set_view(file, place, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
            MPI_File_write_all(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
            MPI_File_set_view(file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
            break;
        default:
            if (choose(team, 2)) {
                MPI_File_write_at(file, place, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
            } else {
                MPI_File_iwrite_at(file, place, &value, 1, MPI_INT, &request);
                MPI_Wait(&request, MPI_STATUS_IGNORE);
            }
    }
}

static void shared_file(Team* team) {
    char name[32];
    int got[MOST_RANKS] = {0};
    MPI_File file;
    snprintf(name, sizeof(name), "%x.data", agree(team, 1 << 30));
    MPI_File_open(team->comm, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    write_somehow(team, file, new_value(team));
    if (agree(team, 2)) run_steps(team);
    MPI_File_close(&file);
    MPI_Barrier(team->comm);
    MPI_File_open(team->comm, name, MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    // Each rank reads as much as it likes, which may be nothing.
    MPI_File_read_at_all(file, 0, got, (team->rank + agree(team, 9)) % (team->size + 1), MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    keep_all(team, got, team->size);
}
