// What the deadlock and stall rules both say about ranks that wait.
#pragma once

#include "rules/rules.h"

namespace rollcall::rules {

// Where these ranks made the requests that they wait for.
Groups awaited_requests(const Evidence& evidence, const RankSet& waiting);
// Messages to these ranks that lie unread, and locks that they wait for.
Groups loose_ends(const Evidence& evidence, const RankSet& waiting);

// Whether a divergence has brought the scope's ranks to rest for good: one is in the very call, or, if it `derails`
// them, they are in later ones that cannot meet. Ranks that are all in one later call may only be slow.
bool stuck_at(const Scope& scope, std::uint64_t position, bool derails);

// Calls `visit(rank)` once for every rank that `from` wait for, directly or through others.
template <class Visit>
void each_awaited(const Evidence& evidence, std::vector<Rank> from, Visit visit) {
    std::vector<bool> seen(evidence.job.size());
    std::map<const Providers*, bool> followed;
    while (!from.empty()) {
        const Rank waiter = from.back();
        from.pop_back();
        for (const Wait& wait : evidence.waits.of(waiter)) {
            for (const Need& need : wait.needs) {
                if (need.strength == Need::Strength::met || std::exchange(followed[need.from], true)) continue;
                for (const Rank rank : need.from->ranks) {
                    if (rank == unknown_rank || seen[rank]) continue;
                    seen[rank] = true;
                    visit(rank);
                    from.push_back(rank);
                }
            }
        }
    }
}

}  // namespace rollcall::rules
