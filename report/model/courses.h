// Two ranks' calls, cut at a point that both have passed, so that what they did next can be compared.
#pragma once

#include "model/pairing.h"

namespace rollcall::model {

using Calls = std::span<const Entry>;

// One rank's calls, on either side of that point.
struct Course {
    const Process& process;
    Calls before;
    Calls since;
};
using Courses = std::optional<std::pair<Course, Course>>;

// At their last collective together, or else at the start of the run.
Courses since_last_together(const Process& one, const Process& other, Stretch stretch = Stretch::latest);
// At the oldest message from one to the other that both rings still hold.
Courses since_oldest_message(const Job& job, const Process& sender, const Process& receiver);

inline bool is_programs(const Entry& call) { return call.depth == 0 && !call.by_hdf5; }
// A start does not say what it starts, and libraries start both directions together.
inline bool sends(const Entry& call) {
    return call.shape() == Shape::start || (info(call.call).has(Arg::destination) && call.peer >= 0);
}
inline bool receives(const Entry& call) {
    return call.shape() == Shape::start || (info(call.call).has(Arg::source) && call.source != format::no_peer);
}
inline bool moves_message(const Entry& call) {
    return is_programs(call) && !info(call.call).has(Arg::new_persistent_request) && call.shape() != Shape::probe &&
           (sends(call) || receives(call));
}

// Whether the position `peer` on one of the process's scopes is that rank.
bool names(const Job& job, const Process& process, format::ScopeNumber on, std::int32_t peer, Rank rank);

}  // namespace rollcall::model
