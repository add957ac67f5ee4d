// Weighs the explanations of two sequences against each other.
//
// Where two ranks make one collective by different paths, either those paths are twins, as in `if (rank == root) ...
// else ...`, or one rank has shifted against the other. Each pair of twins that an explanation needs adds to its cost,
// and so does each difference that it leaves unexplained. The cheapest wins.
#include "model/shift.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/conditions.h"
#include "model/parting.h"

namespace rollcall::model {
namespace {

constexpr std::uint64_t most_extra = 1024;
constexpr std::uint64_t window = 64;
constexpr std::uint64_t longest_memory = 4096;
constexpr std::uint64_t most_steps = 2'000'000;
constexpr std::size_t most_suspects = 512;

// Two paths that the ranks have each been seen to take together are unlikely twins.
constexpr int cost_of_twins = 2;
constexpr int cost_of_unlikely_twins = 4;
// Wrong results soon send the ranks different ways, so whatever follows a shift costs no more than this.
constexpr int cost_of_aftermath = 2;
// A shift by whole turns of a loop leaves the ranks looking in step, and so fits almost anywhere.
constexpr int cost_of_whole_turns = 3;

class Pair {
  public:
    Pair(const Sequence& first, const Sequence& second, const Paths& paths, const Upset& upset)
        : sides_{&first, &second},
          paths_(paths),
          values_(upset.values),
          end_(std::min(upset.position, std::min(first.member.count(), second.member.count()) + 1)) {
        const Step a = first.at(end_);
        const Step b = second.at(end_);
        clashes_ = end_ == upset.position &&
                   (a && b ? !match(a, b) || !a.exact || !b.exact : (a ? second : first).member.ended());
        // With no clash, a shift must do better than the calls' having matched as they were meant to.
        margin_ = clashes_ ? 0 : upset.trouble == Trouble::deadlock ? 1 : 3;
    }

    std::optional<ExtraCalls> find() {
        if (!survey()) return std::nullopt;
        std::vector<Explanation> fitting;
        for (const Suspect& suspect : suspects_) {
            const std::optional<Explanation> shift = best_shift(suspect);
            if (shift && shift->cost + margin_ <= cost_ && (clashes_ || is_credible(*shift))) fitting.push_back(*shift);
        }
        if (fitting.empty()) return clashes_ ? at_clash() : std::nullopt;
        std::ranges::stable_sort(fitting, {}, &Explanation::cost);
        ExtraCalls extra = fitting.front().extra;
        extra.mispaired = end_ - extra.position;
        if (fitting.size() > 1 && fitting[1].cost == fitting[0].cost) {
            extra.rival = path_of(fitting[1].extra);
        } else if (fitting[0].cost == cost_) {
            const std::optional<ExtraCalls> late = at_clash();
            extra.rival = late ? path_of(*late) : sides_[sides_[0]->at(end_) ? 0 : 1]->at(end_).path();
        }
        if (extra.rival && same_route(*extra.rival, path_of(extra))) extra.rival.reset();
        return extra;
    }

  private:
    using Routes = std::pair<std::uint64_t, std::uint64_t>;
    // The first meeting of two paths.
    struct Suspect {
        std::uint64_t position;
        int cost_before;
    };
    struct Explanation {
        ExtraCalls extra;
        int cost;
        std::uint64_t length;  // for how many calls the sequences then line up
    };

    [[nodiscard]] PathId path_of(const ExtraCalls& extra) const {
        return sides_[extra.party]->at(extra.position).path();
    }
    [[nodiscard]] bool same_route(PathId a, PathId b) const { return paths_.same_route(a, b); }
    [[nodiscard]] Routes routes_of(Step a, Step b) const {
        return std::minmax({paths_.route(a->path), paths_.route(b->path)});
    }
    [[nodiscard]] bool match(Step a, Step b) const {
        return matching_form(a->call) == matching_form(b->call) &&
               (!a.exact || !b.exact || compatible(*a.entry, *b.entry, values_));
    }
    // Twins count only if they met before `known_by`.
    [[nodiscard]] bool alike(Step a, Step b, std::uint64_t known_by) const {
        if (!match(a, b)) return false;
        if (same_route(a->path, b->path)) return true;
        const auto twins = first_met_.find(routes_of(a, b));
        return twins != first_met_.end() && twins->second < known_by;
    }
    [[nodiscard]] std::pair<Step, Step> shifted(std::size_t ahead, std::uint64_t shift, std::uint64_t position) const {
        return {sides_[ahead]->at(position + shift), sides_[1 - ahead]->at(position)};
    }

    // Goes through the calls as MPI paired them. Between the places that it looks at, they repeat what it has seen.
    bool survey() {
        std::vector<Interval> places{{end_ > window ? end_ - window : 1, end_}};
        sides_[0]->add_places_to_look(sides_[1]->longest_period(), places);
        sides_[1]->add_places_to_look(sides_[0]->longest_period(), places);
        std::ranges::sort(places);
        std::uint64_t position = 1;
        std::uint64_t steps = 0;
        for (const Interval place : places) {
            for (position = std::max(position, place.first); position <= std::min(place.last, end_ - 1); ++position) {
                if (++steps > most_steps || suspects_.size() > most_suspects) return false;
                const auto [a, b] = shifted(0, 0, position);
                if (a && b)
                    same_route(a->path, b->path) ? note_agreement(position, a) : note_difference(position, a, b);
            }
        }
        return true;
    }

    void note_agreement(std::uint64_t position, Step step) {
        agreed_.insert(step->path);
        if (last_agreed_ + 1 == position && !same_route(last_agreed_path_, step->path))
            turns_in_step_.push_back(position);
        last_agreed_ = position;
        last_agreed_path_ = step->path;
    }

    void note_difference(std::uint64_t position, Step a, Step b) {
        if (!met_.insert({a->path, b->path}).second) return;
        const bool unlikely = agreed_.contains(a->path) && agreed_.contains(b->path);
        if (first_met_.try_emplace(routes_of(a, b), position).second) {
            suspects_.push_back({position, cost_});
            cost_ += unlikely ? cost_of_unlikely_twins : cost_of_twins;
        } else if (!unlikely && met_.contains({b->path, a->path})) {
            // The ranks take turns at the two lines, which explains them as well as a shift does.
            cost_ -= cost_of_twins;
        }
    }

    // How many calls from `from` on are alike under a shift, and whether that is all that there are, up to a window.
    [[nodiscard]] std::pair<std::uint64_t, bool> run(std::size_t ahead, std::uint64_t shift, std::uint64_t from,
                                                     std::uint64_t known_by) const {
        std::uint64_t length = 0;
        for (; length < window; ++length) {
            const auto [a, b] = shifted(ahead, shift, from + length);
            if (!a || !b) break;
            if (!alike(a, b, known_by)) return {length, false};
        }
        return {length, true};
    }

    // Whether the ranks later went from one line to another together, as they could not have under this shift.
    [[nodiscard]] bool came_back(std::size_t ahead, std::uint64_t shift, std::uint64_t since) const {
        const auto latest = std::span(turns_in_step_).last(std::min<std::size_t>(turns_in_step_.size(), window));
        return std::ranges::any_of(latest, [&](std::uint64_t turn) {
            const auto [length, whole] = run(ahead, shift, turn - 1, end_);
            return turn > since && length < 2 && !whole;
        });
    }

    [[nodiscard]] std::optional<Explanation> best_shift(const Suspect& suspect) const {
        const std::uint64_t at = suspect.position;
        const bool looks_in_step = !turns_in_step_.empty() && turns_in_step_.back() > at;
        const int cost = suspect.cost_before + (looks_in_step ? cost_of_whole_turns : 0);
        std::optional<Explanation> best;
        for (std::uint64_t shift = 1; shift <= most_extra; ++shift) {
            for (const std::size_t ahead : {0, 1}) {
                const auto [length, whole] = run(ahead, shift, at, at);
                const bool lines_up = length > 0 || (whole && is_catching_up({ahead, at, shift}));
                if (!lines_up || (best && length <= best->length) || came_back(ahead, shift, at)) continue;
                const std::uint64_t last_window = std::max(at + shift + window / 2, end_) - shift - window / 2;
                const bool explains_all = whole && run(ahead, shift, last_window, at).second;
                if (!explains_all && !clashes_) continue;
                best = {{ahead, at, shift}, cost + (explains_all ? 0 : cost_of_aftermath), length};
                if (explains_all) return best;
            }
        }
        return best;
    }

    // One call of a library's may exchange messages before its collective, as mpi4py's `allreduce` does. The side that
    // made extra calls is then stuck short of that collective, on the line where the other has made it.
    [[nodiscard]] bool is_catching_up(const ExtraCalls& extra) const {
        const Sequence& ahead = *sides_[extra.party];
        const Sequence& behind = *sides_[1 - extra.party];
        const std::vector<Activity>& now = ahead.member.process->activities;
        if (now.empty() || ahead.member.count() + 1 < extra.position + extra.count) return false;
        const Entry& stuck = now.front().outermost();
        const Step next = behind.at(ahead.member.count() + 1 - extra.count);
        return next && stuck.scope == ahead.member.view->number && stuck.position == 0 &&
               same_route(stuck.path, next->path);
    }

    // Without a clash, the side that made more calls must be waiting for the other to catch up. And if one pair of
    // twins would explain it all, the other's line must not stand in a branch, as a twin does.
    [[nodiscard]] bool is_credible(const Explanation& shift) const {
        const Sequence& ahead = *sides_[shift.extra.party];
        const Sequence& behind = *sides_[1 - shift.extra.party];
        if (ahead.member.count() <= behind.member.count() && !is_catching_up(shift.extra)) return false;
        const PathId other = behind.at(shift.extra.position).path();
        const std::optional<std::size_t> depth = parting_depth(paths_, path_of(shift.extra), other);
        return cost_ - shift.cost > cost_of_twins || (depth && !is_alternative(paths_.frames(other)[*depth]));
    }

    // Whether the other side, which used to run this side's line too, has gone on to a later one. This side's then
    // comes between that and the last common line, or is another turn of a loop that the other has left.
    [[nodiscard]] bool was_passed_over(std::size_t side) const {
        const PathId own = sides_[side]->at(end_).path();
        const PathId other = sides_[1 - side]->at(end_).path();
        const PathId last = sides_[side]->at(end_ - 1).path();
        const std::optional<std::size_t> depth = parting_depth(paths_, own, other);
        if (!depth || !agreed_.contains(own)) return false;
        const auto frame = [&](PathId path) { return paths_.frames(path)[*depth]; };
        if (frame(own).file != frame(other).file || frame(own).line >= frame(other).line) return false;
        const bool comes_between = parting_depth(paths_, own, last) == depth && frame(last).line < frame(own).line;
        const bool is_another_turn = parting_depth(paths_, last, other) == depth &&
                                     frame(own).loop == frame(last).loop && frame(other).loop < frame(own).loop;
        return comes_between || is_another_turn;
    }

    // The calls that did not match may themselves be the extra ones.
    [[nodiscard]] std::optional<ExtraCalls> at_clash() const {
        const auto [a, b] = shifted(0, 0, end_);
        if (!a || !b) return std::nullopt;
        if (const std::optional<ExtraCalls> swapped = reordered()) return swapped;
        const bool one_line = a->call == b->call && same_route(a->path, b->path);
        const Member& first = sides_[0]->member;
        const Member& second = sides_[1]->member;
        if (one_line && first.ended() && second.ended() && first.count() == second.count()) return std::nullopt;

        // If the calls that follow are in step as they are, this one is simply different.
        const auto convincing = [&](std::size_t ahead, std::uint64_t shift, std::uint64_t from) -> std::uint64_t {
            const auto [length, whole] = run(ahead, shift, from, end_);
            return whole || length >= 3 ? length : 0;
        };
        const std::uint64_t in_step = convincing(0, 0, end_ + 1);
        // In a loop, a shift either way may fit. Where both have ended, their counts say which it was.
        const std::size_t longer = first.count() > second.count() ? 0 : 1;
        const std::uint64_t surplus = sides_[longer]->member.count() - sides_[1 - longer]->member.count();
        if (first.ended() && second.ended() && surplus > 0 && convincing(longer, surplus, end_) > in_step)
            return ExtraCalls{longer, end_, surplus};
        for (std::uint64_t shift = 1; shift <= most_extra; ++shift) {
            for (const std::size_t ahead : {0, 1}) {
                if (convincing(ahead, shift, end_) > in_step) return ExtraCalls{ahead, end_, shift};
            }
        }
        if (one_line || in_step > 0) return std::nullopt;
        for (const std::size_t side : {0, 1}) {
            if (was_passed_over(side)) return ExtraCalls{side, end_, 1};
        }
        const std::array skipped{usual_calls_between(0), usual_calls_between(1)};
        if (skipped[0] == skipped[1]) return std::nullopt;
        const std::size_t party = skipped[0] < skipped[1] ? 0 : 1;
        return ExtraCalls{party, end_, skipped[party]};
    }

    // The last time that this side came to the call that clashed, from the same call: how many it made from there
    // before it reached the other side's. UINT64_MAX if it has not gone that way.
    [[nodiscard]] std::uint64_t usual_calls_between(std::size_t side) const {
        const Sequence& own = *sides_[side];
        const auto is_at = [&](std::uint64_t position, Step call) {
            const Step step = own.at(position);
            return step && call && step->call == call->call && same_route(step->path, call->path);
        };
        for (std::uint64_t earlier = end_ - 1; earlier > 1 && end_ - earlier < longest_memory; --earlier) {
            if (!is_at(earlier, own.at(end_)) || !is_at(earlier - 1, own.at(end_ - 1))) continue;
            for (std::uint64_t later = earlier + 1; later < end_; ++later) {
                if (is_at(later, sides_[1 - side]->at(end_))) return later - earlier;
            }
        }
        return UINT64_MAX;
    }

    [[nodiscard]] std::optional<ExtraCalls> reordered() const {
        std::uint64_t difference = 0;
        for (std::uint64_t count = 1; count <= window; ++count) {
            const auto [a, b] = shifted(0, 0, end_ + count - 1);
            if (!a.exact || !b.exact) break;
            difference += a->agreement - b->agreement;
            if (difference != 0) continue;
            const auto [length, whole] = run(0, 0, end_ + count, end_);
            if (count > 1 && (whole || length >= 3)) return ExtraCalls{0, end_, count, true};
            break;
        }
        return std::nullopt;
    }

    std::array<const Sequence*, 2> sides_;
    const Paths& paths_;
    Values values_;
    std::uint64_t end_;  // the first position at which the two were not paired
    bool clashes_ = false;
    int margin_ = 0;

    // What the survey finds.
    int cost_ = 0;  // of taking every difference for twins
    std::vector<Suspect> suspects_;
    std::map<Routes, std::uint64_t> first_met_;
    std::set<std::pair<PathId, PathId>> met_;
    std::set<PathId> agreed_;
    std::vector<std::uint64_t> turns_in_step_;
    std::uint64_t last_agreed_ = UINT64_MAX;
    PathId last_agreed_path_ = PathId::unknown;
};

}  // namespace

std::optional<ExtraCalls> find_shift(const Sequence& first, const Sequence& second, const Paths& paths,
                                     const Upset& upset) {
    return Pair(first, second, paths, upset).find();
}

}  // namespace rollcall::model
