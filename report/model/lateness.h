// Who holds whom up, from each rank's own times. Only lengths of time are compared, so the clocks need not agree.
#pragma once

#include "model/job.h"

namespace rollcall::model {

// One rank's time in the waits at one line.
struct TimedWait {
    const Process* process;
    const TimeSpent* time;
};

struct Lateness {
    std::uint64_t microseconds = 0;  // that the longest-watched rank was watched for; 0 if there are no times
    RankSet late;                    // empty unless the loss is large, and beyond the sampling's error
    RankSet held_up;
    double lost = 0;               // the share of all the ranks' time that the late ones cost
    std::vector<TimedWait> waits;  // those that the late ranks can have caused
};

Lateness lateness_of(const Job& job);

std::uint64_t time_spent(const Process& process, Occupation occupation);

}  // namespace rollcall::model
