// One rank's collectives on one scope, pieced together from its ring, archive and checkpoints.
#pragma once

#include <optional>
#include <unordered_map>

#include "model/job.h"

namespace rollcall::model {

// What is known of the call at one position.
struct Step {
    const Entry* entry = nullptr;  // null if lost; else this call, or an earlier one that it repeats
    bool exact = false;            // if not, only the call and the path are this one's

    explicit operator bool() const { return entry != nullptr; }
    [[nodiscard]] PathId path() const { return entry != nullptr ? entry->path : PathId::unknown; }
    const Entry* operator->() const { return entry; }
};

struct Interval {
    std::uint64_t first;
    std::uint64_t last;
    auto operator<=>(const Interval&) const = default;
};

class Sequence {
  public:
    explicit Sequence(Member of);

    [[nodiscard]] Step at(std::uint64_t position) const;
    // Known at checkpoints, and as far back as the ring reaches.
    [[nodiscard]] std::optional<format::Digest> digest_at(std::uint64_t position) const;
    [[nodiscard]] std::vector<std::uint64_t> digest_positions() const;

    // Between archived calls a sequence repeats itself, and two sequences with periods p and q that agree for p + q
    // calls go on agreeing. So a first difference lies in these intervals, given the longest period of the others.
    void add_places_to_look(std::uint64_t other_period, std::vector<Interval>& places) const;
    [[nodiscard]] std::uint64_t longest_period() const;

    Member member;

  private:
    [[nodiscard]] Step replay(std::uint64_t position) const;

    std::vector<const Entry*> archived_;
    std::vector<const Entry*> recent_;  // consecutive, up to the count
    std::vector<format::Digest> checkpoints_;
    std::uint64_t archive_end_ = 0;
    mutable std::unordered_map<std::uint64_t, Step> replayed_;
};

}  // namespace rollcall::model
