// Takes every blocked rank to be stuck, then releases each one that a free rank could release.
#include "model/waits.h"

#include <algorithm>
#include <unordered_map>

namespace rollcall::model {
namespace {

using Strength = Need::Strength;

struct Tally {
    std::size_t stuck = 0;
    std::vector<Rank> waiters;
};
using Tallies = std::unordered_map<const Providers*, Tally>;

bool is_stuck(const Wait& wait, const Tallies& tallies) {
    const auto all_stuck = [&](const Need& need) { return tallies.at(need.from).stuck == need.from->ranks.size(); };
    const auto unmet = [](const Need& need) { return need.strength != Strength::met; };
    const auto impossible = [&](const Need& need) {
        return need.strength == Strength::every ? tallies.at(need.from).stuck > 0
                                                : need.strength == Strength::one && all_stuck(need);
    };
    if (wait.any_of) {
        return !wait.open && !wait.needs.empty() && std::ranges::all_of(wait.needs, [&](const Need& need) {
            return impossible(need) || (unmet(need) && all_stuck(need));
        });
    }
    // A need that MPI may waive proves something only when nothing else could be holding the call up.
    return std::ranges::any_of(wait.needs, impossible) ||
           (!wait.open && std::ranges::any_of(wait.needs, unmet) && std::ranges::all_of(wait.needs, all_stuck));
}

}  // namespace

Waits::Waits(const Job& job, const Messages& messages) : job_(job), stuck_(job.size()) {
    NeedFinder finder(job, messages, providers_);
    for (const Process& process : job.processes) {
        if (!process.is_rank || process.done_with_mpi()) continue;
        for (const Activity& activity : process.activities) finder.find(all.emplace_back(Wait{&process, &activity}));
    }
    find_deadlock();
}

std::span<const Wait> Waits::of(Rank rank) const {
    const auto found = std::ranges::equal_range(all, rank, {}, [](const Wait& wait) { return wait.process->rank; });
    return {found.begin(), found.end()};
}

bool Waits::deadlocked(Rank rank) const { return never_acts(rank) && !job_.rank(rank)->done_with_mpi(); }

void Waits::find_deadlock() {
    std::vector<Rank> to_check;
    for (const Process& process : job_.processes) {
        if (!process.is_rank) continue;
        stuck_[process.rank] = process.done_with_mpi() || process.blocked();
        if (deadlocked(process.rank)) to_check.push_back(process.rank);
    }
    Tallies tallies;
    std::unordered_map<Rank, std::vector<const Providers*>> provides_for;
    for (const Providers& providers : providers_) {
        Tally& tally = tallies[&providers];
        for (const Rank rank : providers.ranks) {
            if (!never_acts(rank)) continue;
            ++tally.stuck;
            provides_for[rank].push_back(&providers);
        }
    }
    for (const Wait& wait : all) {
        for (const Need& need : wait.needs) tallies[need.from].waiters.push_back(wait.process->rank);
    }
    while (!to_check.empty()) {
        const Rank rank = to_check.back();
        to_check.pop_back();
        if (!stuck_[rank] || std::ranges::all_of(of(rank), [&](const Wait& wait) { return is_stuck(wait, tallies); }))
            continue;
        stuck_[rank] = false;
        for (const Providers* providers : provides_for[rank]) {
            Tally& tally = tallies[providers];
            // Only the first and the last release can change anything for the waiters.
            const bool first = tally.stuck-- == providers->ranks.size();
            if (first || tally.stuck == 0) to_check.insert(to_check.end(), tally.waiters.begin(), tally.waiters.end());
        }
    }
}

}  // namespace rollcall::model
