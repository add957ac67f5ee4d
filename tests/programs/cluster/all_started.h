/* Under srun, Open MPI 4.1 now and then lets ranks leave MPI_Init before another can take a message, and the first that
 * comes by TCP then crashes that one. So the ranks meet by files in their working folder before they send anything. */
#pragma once

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void wait_until_all_started(int rank, int size) {
    const char* job = getenv("SLURM_JOB_ID");
    const char* step = getenv("SLURM_STEP_ID");
    if (job == NULL || step == NULL) return;
    char name[128];
    for (int turn = 0; turn < size; ++turn) {
        snprintf(name, sizeof name, "started.%s.%s.%d", job, step, (rank + turn) % size);
        if (turn == 0) close(creat(name, 0600));
        while (access(name, F_OK) != 0) usleep(1000);
    }
}
