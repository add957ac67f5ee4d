// A set of world ranks, written "0-3,7".
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace rollcall::model {

using Rank = std::int32_t;

class RankSet {
  public:
    struct Span {
        Rank first;
        Rank last;
        bool operator==(const Span&) const = default;
    };

    RankSet() = default;
    explicit RankSet(Rank rank) { add(rank); }
    static RankSet first(Rank count);

    // Quickest in rising order.
    void add(Rank rank) { add(Span{rank, rank}); }
    void add(const RankSet& other);

    [[nodiscard]] bool contains(Rank rank) const;
    [[nodiscard]] bool overlaps(const RankSet& other) const;
    [[nodiscard]] bool empty() const { return spans_.empty(); }
    [[nodiscard]] std::int64_t size() const;
    [[nodiscard]] Rank front() const { return spans_.front().first; }
    [[nodiscard]] const std::vector<Span>& spans() const { return spans_; }

    [[nodiscard]] std::string text() const;
    // "rank 3" or "ranks 0-2", cut short if it would not fit a line.
    [[nodiscard]] std::string words() const;
    // `one` or `several`, to agree with `words()`.
    [[nodiscard]] const char* verb(const char* one, const char* several) const { return size() == 1 ? one : several; }

    bool operator==(const RankSet&) const = default;

  private:
    void add(Span span);

    std::vector<Span> spans_;
};

}  // namespace rollcall::model
