// Puts ranks whose rows read alike into one group.
#pragma once

#include <map>
#include <tuple>
#include <utility>

#include "model/job.h"
#include "model/report.h"

namespace rollcall::wording {

using namespace model;

class Groups {
  public:
    // `like.ranks` is ignored.
    void add(Rank rank, const Group& like);

    [[nodiscard]] bool empty() const { return groups_.empty(); }
    [[nodiscard]] RankSet ranks() const;
    // In rank order. Where many differ only in their details, most of those are merged.
    [[nodiscard]] std::vector<Group> finish() const;

    // With each site moved out to the frame where its path parts from the others.
    [[nodiscard]] Groups parted(const Paths& paths, PathId last_together) const;
    // Without `last_together`, the groups are where their ranks are now.
    [[nodiscard]] Groups parted_unless_apart(const Job& job, std::optional<PathId> last_together = std::nullopt) const;

  private:
    using Key = std::tuple<std::string, std::string_view, std::string, std::string>;  // call, state, site, detail
    static Key key_of(const Group& group);

    std::map<std::pair<Key, PathId>, Group> groups_;
};

// The site as a row of the same path has it, if one does.
std::optional<Site> as_shown(const Job& job, const std::optional<Site>& site, const std::vector<Group>& groups);

// For a call that only some ranks made: moves the culprit to the line that stands under a condition, and adds a row if
// another does too.
void point_at_condition(const Job& job, Finding& finding);

void append(std::vector<Group>& groups, const Groups& more);

}  // namespace rollcall::wording
