// The ranks made different calls: finds who made which, and whose is to blame.
#include <algorithm>

#include "model/parting.h"
#include "rules/mismatch.h"

namespace rollcall::rules {
namespace {

bool began_hdf5_open(const Witness& witness) {
    return witness.made_call() && witness.step->outer != Call::none && opens_parallel_file(*witness.step.entry);
}

bool created_scope(const Witness& witness) {
    return witness.made_call() && witness.step->outer == Call::none && creates_scope(witness.step->shape());
}

// A communicator, file or window is often made only by the ranks that will use it.
const Witness& creator_or_odd_one(const Witnesses& witnesses) {
    const Witness& odd = witnesses.odd_one();
    const Witness* creator = witnesses.find(created_scope);
    return creator != nullptr && !creates_scope(odd.step->shape()) ? *creator : odd;
}

bool made_same_call(const Job& job, const Witness& one, const Witness& other) {
    if (one.step->call != other.step->call || !job.paths->same_route(one.step->path, other.step->path)) return false;
    return !one.step.exact || !other.step.exact || compatible(*one.step.entry, *other.step.entry);
}

}  // namespace

Mismatch skipped_call(const Witnesses& witnesses) {
    const std::optional<ExtraCalls>& extra = witnesses.extra;
    const Witness* found = witnesses.find(
        [&](const Witness& witness) { return witness.made_call() && (!extra || witness.party == extra->party); });
    const Witness& caller = found != nullptr ? *found : witnesses.odd_one();
    const RankSet callers = witnesses.ranks_where([&](const Witness& witness) {
        return witness.made_call() && (!extra || made_same_call(witnesses.job, witness, caller));
    });
    const RankSet others = witnesses.ranks_where([&](const Witness& witness) {
        const bool ended_before = witness.member.ended() && witness.member.count() < witnesses.position;
        return !callers.contains(witness.ranks.front()) && (witness.made_call() || ended_before);
    });
    facts::SkippedCall skipped{witnesses.call_of(caller), callers, others, witnesses.position};
    for (const Member& member : witnesses.scope.members) skipped.total = std::max(skipped.total, member.count());
    if (extra) skipped.mispaired = extra->mispaired;
    if (extra && extra->rival) {
        const std::optional<Site>& rival = witnesses.job.site(*extra->rival);
        const std::optional<Site>& own = witnesses.job.site(caller.step->path);
        if (rival && own) skipped.rival = where_parted(*witnesses.job.paths, *rival, std::array{*own});
    }
    return {Kind::missing_collective, skipped, caller.step.entry};
}

Mismatch reordered_calls(const Witnesses& witnesses) {
    return {Kind::collective_mismatch, facts::Reordered{witnesses.extra->count}, witnesses.odd_one().step.entry};
}

Mismatch other_calls(const Witnesses& witnesses) {
    const Witness* opener = witnesses.scope.by_hdf5() ? nullptr : witnesses.find(began_hdf5_open);
    const Witness& odd = opener != nullptr ? *opener : creator_or_odd_one(witnesses);
    const auto same = [&](const Witness& witness) {
        return witness.made_call() && matching_form(witness.step->call) == matching_form(odd.step->call);
    };
    const auto differs = [&](const Witness& witness) { return witness.made_call() && !same(witness); };
    facts::OtherCalls calls{.call = witnesses.call_of(odd),
                            .callers = witnesses.ranks_where(same),
                            .others = witnesses.ranks_where(differs),
                            .opens_file = opener != nullptr};
    if (const Witness* other = witnesses.find(differs)) calls.instead = witnesses.call_of(*other);
    return {Kind::collective_mismatch, calls, odd.step.entry};
}

Mismatch lost_difference(const Witnesses& witnesses) {
    const Divergence& divergence = witnesses.divergence;
    const std::uint64_t first = witnesses.position;
    facts::LostDifference lost{first, divergence.is_in_stretch() ? divergence.last_position : first};
    const auto is_lost = [&](const Witness& witness) { return witnesses.lost_call_of(witness); };
    if (witnesses.find(&Witness::made_call) == nullptr || witnesses.find(is_lost) != nullptr) {
        const bool missing = divergence.type == Divergence::Type::missing;
        return {missing ? Kind::missing_collective : Kind::collective_mismatch, lost, nullptr, Effect::none};
    }
    const Entry* odd = witnesses.odd_one().step.entry;
    lost.call = odd->programs_call();
    return {Kind::argument_mismatch, lost, odd, Effect::none};
}

}  // namespace rollcall::rules
