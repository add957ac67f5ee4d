// What the samples show of a job: its ranks in groups that are at the same place, and what could not be seen.
#pragma once

#include <map>
#include <set>

#include "attach/samples.h"
#include "model/report.h"

namespace rollcall::attach {

// Ranks with one standing and one path.
struct RankGroup {
    model::RankSet ranks;
    // `inside` a call throughout, `polling`, `outside` any call at every look, or `running` between calls.
    model::Standing state = model::Standing::none;
    Sighting usual;                    // the one that was seen most often
    std::optional<model::Site> line;   // the user's innermost
    std::optional<model::Site> shown;  // where its path parts from the other groups'
    std::string host;                  // of its first rank, as is `pid`
    std::int32_t pid = 0;

    // For other ranks, as far as a stack can tell.
    [[nodiscard]] bool waits() const {
        const bool in_call = state == model::Standing::inside || state == model::Standing::polling;
        return in_call && !usual.stopped && usual.doing.empty() && !usual.calls.back().starts_with("H5");
    }
};

struct Roll {
    model::Rank ranks = 0;
    model::Sampling sampling;
    std::vector<RankGroup> groups;  // the odd ones first

    model::RankSet not_found;
    std::map<std::string, model::RankSet> refused;  // by the reason
    std::set<std::string> unreadable_binaries;      // rebuilt, or not on this host
    bool unknown_python = false;
    bool returns_unwatched = false;  // some rank that is said to be inside a call may be in a loop around it
};

// `hosts` hold the ranks of one job.
Roll call_roll(const std::vector<HostSamples>& hosts);

}  // namespace rollcall::attach
