// Sorts ranks into groups by what they did, and says where a rank is.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "model/words.h"
#include "rules/rules.h"

namespace rollcall::rules {

class Groups {
  public:
    // `like.ranks` is ignored.
    void add(Rank rank, const Group& like);
    void add(Rank rank, std::string call, std::string detail, const std::optional<Site>& site) {
        add(rank, {.call = std::move(call), .detail = std::move(detail), .site = site});
    }

    [[nodiscard]] bool empty() const { return groups_.empty(); }
    [[nodiscard]] RankSet ranks() const;
    // In rank order. Where many differ only in their details, most of those are merged.
    [[nodiscard]] std::vector<Group> finish() const;

  private:
    using Key = std::tuple<std::string, std::string, std::string, std::string>;  // call, state, site, detail

    std::map<Key, Group> groups_;
};

// Where the process is now, or was when it ended.
Group whereabouts(const Job& job, const Process& process);
// The same, with what it waits for as the detail.
Group waiting_for(const Evidence& evidence, const Process& process);

void append(std::vector<Group>& groups, const Groups& more);

// Calls `visit(process, incident)` for each incident of a kind.
template <class Visit>
void each_incident(const Job& job, IncidentKind kind, Visit visit) {
    for (const Process& process : job.processes) {
        for (const Incident& incident : process.incidents) {
            if (incident.kind == kind) visit(process, incident);
        }
    }
}

}  // namespace rollcall::rules
