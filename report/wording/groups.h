// Puts ranks whose rows read alike into one group.
#pragma once

#include <map>
#include <tuple>
#include <utility>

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

  private:
    using Key = std::tuple<std::string, std::string_view, std::string, std::string>;  // call, state, site, detail

    std::map<Key, Group> groups_;
};

void append(std::vector<Group>& groups, const Groups& more);

}  // namespace rollcall::wording
