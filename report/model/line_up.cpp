// Lines two sequences up by source line, to find the calls that only one of them made.
#include <algorithm>
#include <set>

#include "model/matcher.h"

namespace rollcall::model {
namespace {

constexpr std::uint64_t most_extra = 64;
constexpr std::uint64_t convincing_run = 32;
constexpr std::uint64_t most_steps = 1'000'000;
constexpr int most_attempts = 256;

class Pair {
  public:
    Pair(const Sequence& first, const Sequence& second, const Paths& paths, Values values)
        : sides_{&first, &second}, paths_(paths), values_(values) {}

    // The side, 0 or 1, stands in for the party.
    std::optional<ExtraCalls> find(std::uint64_t diverges_at) {
        std::vector<Interval> places{{diverges_at, diverges_at}};
        sides_[0]->add_places_to_look(sides_[1]->longest_period(), places);
        sides_[1]->add_places_to_look(sides_[0]->longest_period(), places);
        std::ranges::sort(places);
        std::uint64_t position = 1;
        std::uint64_t steps = 0;
        int attempts = 0;
        for (const Interval place : places) {
            for (position = std::max(position, place.first); position <= std::min(place.last, diverges_at);
                 ++position) {
                if (++steps > most_steps || attempts > most_attempts) return std::nullopt;
                const Step a = sides_[0]->at(position);
                const Step b = sides_[1]->at(position);
                if (!a || !b || alike(a, b)) continue;
                ++attempts;
                if (const auto swapped = position == diverges_at ? reordered_at(position) : std::nullopt)
                    return swapped;
                if (position == diverges_at && only_arguments_differ(a, b)) return std::nullopt;
                if (const auto extra = shift_at(position, diverges_at)) return extra;
                // Two lines for one collective, as in `if (rank == root) ... else ...`.
                twins_.insert(paths_of(a, b));
            }
        }
        return std::nullopt;
    }

  private:
    static std::pair<PathId, PathId> paths_of(Step a, Step b) { return {a->path, b->path}; }

    [[nodiscard]] bool alike(Step a, Step b) const {
        if (matching_form(a->call) != matching_form(b->call) ||
            (a.exact && b.exact && !compatible(*a.entry, *b.entry, values_)))
            return false;
        const auto both = paths_of(a, b);
        return twins_.contains(both) || paths_.same_line(both.first, both.second);
    }

    // One call from one line, in sequences that came out equally long.
    [[nodiscard]] bool only_arguments_differ(Step a, Step b) const {
        const Member& first = sides_[0]->member;
        const Member& second = sides_[1]->member;
        const auto both = paths_of(a, b);
        return a->call == b->call && paths_.same_line(both.first, both.second) && first.ended() && second.ended() &&
               first.count() == second.count();
    }

    // How many calls are alike from `from` on, with one side `shift` ahead; nothing if they differ before they end.
    [[nodiscard]] std::optional<std::uint64_t> run(std::size_t ahead, std::uint64_t shift, std::uint64_t from) const {
        std::uint64_t length = 0;
        for (; length < convincing_run; ++length) {
            const Step a = sides_[0]->at(from + length + (ahead == 0 ? shift : 0));
            const Step b = sides_[1]->at(from + length + (ahead == 1 ? shift : 0));
            if (!a || !b) break;
            if (!alike(a, b)) return length >= 3 ? std::optional(length) : std::nullopt;
        }
        return length;
    }

    [[nodiscard]] std::optional<ExtraCalls> reordered_at(std::uint64_t position) const {
        std::uint64_t difference = 0;
        for (std::uint64_t count = 1; count <= most_extra; ++count) {
            const Step a = sides_[0]->at(position + count - 1);
            const Step b = sides_[1]->at(position + count - 1);
            if (!a.exact || !b.exact) break;
            difference += a->agreement - b->agreement;
            if (difference == 0 && count > 1 && run(0, 0, position + count))
                return ExtraCalls{0, position, count, true};
            if (difference == 0) break;
        }
        return std::nullopt;
    }

    [[nodiscard]] std::optional<ExtraCalls> shift_at(std::uint64_t position, std::uint64_t diverges_at) const {
        // If the calls that follow are in step as they are, this one is only written twice, or is simply different.
        const std::uint64_t in_step = run(0, 0, position + 1).value_or(0);
        for (std::uint64_t shift = 1; shift <= most_extra; ++shift) {
            for (const std::size_t ahead : {0, 1}) {
                if (run(ahead, shift, position).value_or(0) <= in_step) continue;
                // A shift far back must still hold where the trouble shows.
                const bool near = diverges_at - position <= 4 * most_extra;
                if (near || run(ahead, shift, diverges_at - most_extra - convincing_run) == convincing_run) {
                    return ExtraCalls{ahead, position, shift};
                }
            }
        }
        return std::nullopt;
    }

    std::array<const Sequence*, 2> sides_;
    const Paths& paths_;
    Values values_;
    std::set<std::pair<PathId, PathId>> twins_;
};

}  // namespace

std::optional<ExtraCalls> line_up(const Divergence& divergence, const Paths& paths) {
    constexpr std::size_t most_pairs = 8;
    if (divergence.type == Divergence::Type::lost) return std::nullopt;
    std::optional<ExtraCalls> first;
    for (std::size_t other = 1; other < std::min(divergence.parties.size(), most_pairs); ++other) {
        auto extra = Pair(divergence.parties[0].sequence, divergence.parties[other].sequence, paths, divergence.values)
                         .find(divergence.position);
        if (!extra || (first && first->position <= extra->position)) continue;
        extra->party *= other;
        first = extra;
    }
    return first;
}

}  // namespace rollcall::model
