// Tells the ranks that left the job from those that the launcher then ended.
#pragma once

#include "rules/order.h"

namespace rollcall::rules {

struct Leavers {
    std::optional<facts::Departure::Way> way;  // nothing if no rank brought the end about
    std::vector<const Process*> processes;     // those that left in that way, or else those that were swept along
};

Leavers find_leavers(const Evidence& evidence);

}  // namespace rollcall::rules
