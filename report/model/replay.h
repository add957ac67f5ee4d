// Finds where a finished job would have deadlocked if MPI buffered no message.
#pragma once

#include "model/job.h"

namespace rollcall::model {

struct HeldUp {
    const Process* process;
    const Entry* call;
    const Entry* begun;  // the call that made the request that `call` waits for, or else `call`
    Rank by;
};

// A cycle of ranks, each of which would wait in its call for the next. A rank that takes messages in the order of
// their arrival is taken to hold nobody up from then on.
std::vector<HeldUp> deadlock_without_buffering(const Job& job);

}  // namespace rollcall::model
