// Plays the last calls of a finished job again, as if MPI buffered no message.
#pragma once

#include "model/messages.h"

namespace rollcall::model {

struct HeldUp {
    const Process* process;
    const Entry* call;
    Rank by;
};

// A cycle of ranks, each of which would wait in its call for the next. A rank that takes messages in the order of
// their arrival is taken to hold nobody up.
std::vector<HeldUp> deadlock_without_buffering(const Job& job, const Messages& messages);

}  // namespace rollcall::model
