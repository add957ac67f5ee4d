// Learns from a stream's earlier messages which sends go with which receives, and looks for a shift against that.
#include "model/slips.h"

#include <algorithm>
#include <set>

#include "model/conditions.h"
#include "model/parting.h"

namespace rollcall::model {
namespace {

// The messages that kept their order with the misfit, up to and including it. Empty if the histories lack it.
std::vector<Paired> stream_until(const Job& job, const Misfit& misfit) {
    const auto is_misfit = [&](const Paired& pair) {
        return pair.send->serial == misfit.send.serial && pair.receive->serial == misfit.receive.serial;
    };
    for (const Stretch stretch : {Stretch::opening, Stretch::latest}) {
        std::vector<Paired> pairs = Pairing(job, stretch, Pairing::Killed::trusted).of(*misfit.receive.process);
        std::erase_if(pairs, [&](const Paired& pair) {
            return pair.scope != misfit.scope || pair.sender != misfit.send.process ||
                   pair.receive->shape() == Shape::probe || !tags_match(pair.receive->receive_tag, misfit.tag);
        });
        if (const auto last = std::ranges::find_if(pairs, is_misfit); last != pairs.end())
            return {pairs.begin(), last + 1};
    }
    return {};
}

// Which lines have sent to which so far.
class Habits {
  public:
    explicit Habits(const Paths& paths) : paths_(paths) {}

    void learn(const Entry& send, const Entry& receive) {
        if (!pairs_.insert(routes_of(send, receive)).second) return;
        for (const Entry* end : {&send, &receive}) {
            std::size_t& frames = closest_[paths_.route(end->path)];
            frames = std::max(frames, frames_in_common(send, receive));
        }
    }

    // The two have never met, and one of them has met a call that it shared more of its path with.
    [[nodiscard]] bool are_crossed(const Entry& send, const Entry& receive) const {
        const auto has_had_closer = [&](const Entry& end) {
            const auto found = closest_.find(paths_.route(end.path));
            return found != closest_.end() && found->second > frames_in_common(send, receive);
        };
        return !pairs_.contains(routes_of(send, receive)) && (has_had_closer(send) || has_had_closer(receive));
    }

  private:
    using Routes = std::pair<std::uint64_t, std::uint64_t>;

    [[nodiscard]] Routes routes_of(const Entry& send, const Entry& receive) const {
        return {paths_.route(send.path), paths_.route(receive.path)};
    }
    [[nodiscard]] std::size_t frames_in_common(const Entry& send, const Entry& receive) const {
        return parting_depth(paths_, send.path, receive.path).value_or(SIZE_MAX);
    }

    const Paths& paths_;
    std::set<Routes> pairs_;
    std::map<std::uint64_t, std::size_t> closest_;  // by route
};

// Whether all these messages would have been paired as usual, had one side made a few calls more or fewer.
bool fits_if_shifted(const Habits& habits, std::span<const Paired> pairs) {
    constexpr std::size_t longest_shift = 32;
    const auto late_sends = [&](const Paired& early, const Paired& late) {
        return !habits.are_crossed(*late.send, *early.receive);
    };
    const auto late_receives = [&](const Paired& early, const Paired& late) {
        return !habits.are_crossed(*early.send, *late.receive);
    };
    for (std::size_t shift = 1; shift <= std::min(longest_shift, pairs.size()); ++shift) {
        const auto early = pairs.first(pairs.size() - shift);
        const auto late = pairs.subspan(shift);
        if (std::ranges::equal(early, late, late_sends) || std::ranges::equal(early, late, late_receives)) return true;
    }
    return false;
}

// A line under a condition is the one that only one rank ran. Failing that, it is the one that is reached first.
Slip slip_at(const Job& job, const Paired& crossed, const Paired& before) {
    const Paths& paths = *job.paths;
    const std::array sites{*job.site(crossed.receive->path), *job.site(crossed.send->path)};
    Slip slip{{crossed.receiver->rank, crossed.receive->programs_call(), where_parted(paths, sites[0], sites)},
              {crossed.sender->rank, crossed.send->programs_call(), where_parted(paths, sites[1], sites)}};
    const bool is_receive_conditional = has_condition(paths, slip.caller.site, slip.other.site);
    const bool is_send_conditional = has_condition(paths, slip.other.site, slip.caller.site);
    slip.is_sure = is_receive_conditional != is_send_conditional;
    const bool is_send_first = turn_after(paths, before.receive->path, slip.other.site) <
                               turn_after(paths, before.receive->path, slip.caller.site);
    if (slip.is_sure ? is_send_conditional : is_send_first) std::swap(slip.caller, slip.other);
    return slip;
}

}  // namespace

std::optional<Slip> find_slip(const Job& job, const Misfit& misfit) {
    const std::vector<Paired> pairs = stream_until(job, misfit);
    Habits habits(*job.paths);
    for (std::size_t at = 0; at < pairs.size(); ++at) {
        const Paired& pair = pairs[at];
        if (habits.are_crossed(*pair.send, *pair.receive) &&
            habits.are_crossed(*pairs.back().send, *pairs.back().receive) &&
            fits_if_shifted(habits, std::span(pairs).subspan(at)))
            return slip_at(job, pair, pairs[at - 1]);
        habits.learn(*pair.send, *pair.receive);
    }
    return std::nullopt;
}

}  // namespace rollcall::model
