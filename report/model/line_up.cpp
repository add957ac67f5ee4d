// Chooses the pairs of ranks to compare, so that few histories are read however large the job.
#include "model/line_up.h"

#include <algorithm>
#include <map>

#include "model/shift.h"

namespace rollcall::model {
namespace {

constexpr std::size_t most_pairs = 8;

// Ranks that have come to the same place have most likely come the same way. The largest party is first.
std::vector<std::vector<Member>> by_whereabouts(const Scope& scope) {
    std::map<std::tuple<format::Digest, PathId, PathId>, std::vector<Member>> alike;
    for (const Member& member : scope.members) {
        const std::vector<Activity>& activities = member.process->activities;
        const PathId now = activities.empty() ? PathId::unknown : activities.front().outermost().path;
        alike[{member.view->digest, member.view->last_path, now}].push_back(member);
    }
    std::vector<std::vector<Member>> parties;
    parties.reserve(alike.size());
    for (auto& [key, members] : alike) parties.push_back(std::move(members));
    std::ranges::sort(parties, {},
                      [](const auto& party) { return std::pair(-std::ssize(party), party.front().rank()); });
    // In a job of many different parts, the odd one out is among the smallest.
    constexpr std::ptrdiff_t most_parties = 64;
    if (std::ssize(parties) > most_parties) parties.erase(parties.begin() + 1, parties.end() - most_parties + 1);
    return parties;
}

}  // namespace

void line_up(const Scope& scope, const Paths& paths, Trouble trouble, std::optional<Divergence>& divergence) {
    if (divergence ? divergence->type == Divergence::Type::lost : trouble == Trouble::none) return;
    Divergence lined{.values = divergence ? divergence->values : Values::compared,
                     .type = divergence ? divergence->type : Divergence::Type::calls,
                     .position = divergence ? divergence->position : UINT64_MAX};
    std::vector<std::vector<Member>> parties = by_whereabouts(scope);
    if (parties.size() < 2) return;
    // The others are compared with the first, which says little about a clash that it has not come to.
    const auto reference = std::ranges::find_if(parties, [&](const std::vector<Member>& party) {
        return !divergence || party.front().count() >= lined.position || party.front().ended();
    });
    if (reference != parties.end()) std::rotate(parties.begin(), reference, reference + 1);
    for (const std::vector<Member>& members : parties) lined.parties.push_back({members, Sequence(members.front())});

    for (std::size_t other = parties.size() - 1; other > 0 && other + most_pairs >= parties.size(); --other) {
        std::optional<ExtraCalls> extra =
            find_shift(lined.parties[0].sequence, lined.parties[other].sequence, paths,
                       {lined.position, lined.values, divergence ? Trouble::deadlock : trouble});
        if (!extra || (lined.extra && lined.extra->position < extra->position)) continue;
        extra->party *= other;
        lined.extra = extra;
    }
    if (!lined.extra) return;
    if (!divergence) lined.position = lined.extra->position + lined.extra->mispaired;
    divergence = std::move(lined);
}

}  // namespace rollcall::model
