// The roll call: where each rank stands, and on each scope that matters, who has entered what.
#include <algorithm>

#include "rules/rules.h"

namespace rollcall::rules {
namespace {

constexpr std::size_t most_scopes = 16;

const Entry* call_on(const Member& member) {
    for (const Activity& activity : member.process->activities) {
        for (const Entry& call : activity.calls) {
            const bool collective = call.position != 0 || member.view->closed;
            if (call.scope == member.view->number && collective) return &call;
        }
    }
    return nullptr;
}

ScopeRoll roll_of(const Job& job, const Scope& scope) {
    const std::uint64_t most = std::ranges::max(scope.members, {}, &Member::count).count();
    std::map<std::tuple<std::uint64_t, Call, Standing>, std::vector<Rank>> ranks_by_state;
    for (std::int32_t position = 0; position < std::ssize(*scope.ranks); ++position) {
        const Member* member = scope.at(position);
        const Rank rank = scope.rank_at(position);
        if (member == nullptr) {
            const bool known = job.rank(rank) != nullptr && !job.rank(rank)->lost_scopes();
            if (rank != unknown_rank)
                ranks_by_state[{0, Call::none, known ? Standing::absent : Standing::silent}].push_back(rank);
            continue;
        }
        const Entry* inside = call_on(*member);
        const Call call = inside != nullptr ? inside->call : member->view->last_call;
        const Standing state = inside != nullptr        ? Standing::inside
                               : member->view->closed   ? Standing::closed
                               : member->count() < most ? Standing::absent
                                                        : Standing::returned;
        ranks_by_state[{member->count(), call, state}].push_back(rank);
    }
    ScopeRoll roll{.scope = scope_name(job, scope), .id = scope.id(), .job = job.key()};
    for (auto& [key, ranks] : ranks_by_state) {
        const auto [entered, call, state] = key;
        RollGroup& group =
            roll.groups.emplace_back(RollGroup{{}, entered, call != Call::none ? call_name(call) : "", state});
        std::ranges::sort(ranks);
        for (const Rank rank : ranks) group.ranks.add(rank);
    }
    std::ranges::sort(roll.groups, {}, [](const RollGroup& group) { return group.ranks.front(); });
    return roll;
}

// Lower comes first. Nothing for a scope that is of no interest.
std::optional<int> precedence(const Scope& scope, const Report& report) {
    const bool named = std::ranges::any_of(
        report.findings, [&](const Finding& finding) { return finding.place && finding.place->scope == scope.id(); });
    if (named) return 0;
    if (scope.kind() == ScopeKind::world) return 2;
    if (scope.size() < 2 || scope.by_hdf5() || scope.kind() == ScopeKind::meeting ||
        scope.kind() == ScopeKind::hdf5_reads)
        return std::nullopt;
    const bool uneven = std::ranges::any_of(scope.members, [&](const Member& member) {
        return member.count() != scope.any().digest.count || call_on(member) != nullptr;
    });
    if (uneven) return 1;
    return report.outcome == Outcome::finished && scope.any().digest.count > 0 && scope.kind() != ScopeKind::hdf5_opens
               ? std::optional(3)
               : std::nullopt;
}

void add_wait_edges(const Evidence& evidence, Report& report) {
    std::map<std::tuple<const Providers*, Call, bool>, RankSet> edges;
    for (const Wait& wait : evidence.waits.all) {
        for (const Need& need : wait.needs) {
            if (need.strength == Need::Strength::met || wait.activity->stalled_ms == 0 || need.from->set.empty())
                continue;
            edges[{need.from, wait.activity->outermost().call, evidence.waits.deadlocked(wait.process->rank)}].add(
                wait.process->rank);
        }
    }
    for (const auto& [key, from] : edges)
        report.waits.push_back({from, std::get<0>(key)->set, call_name(std::get<1>(key)), std::get<2>(key)});
    std::ranges::stable_sort(report.waits, {}, [](const WaitEdge& edge) { return edge.from.front(); });
}

}  // namespace

void add_roll_call(const Evidence& evidence, Report& report) {
    const Job& job = evidence.job;
    Groups groups;
    for (const Process& process : job.processes) {
        if (process.is_rank || process.stalled_ms() >= settled_ms)
            groups.add(process.rank, row::whereabouts(job, process));
    }
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (job.rank(rank) == nullptr) groups.add(rank, row::no_log());
    }
    append(report.whereabouts, groups.parted_unless_apart(job));

    std::vector<std::pair<int, const Scope*>> scopes;
    for (const Scope& scope : job.scopes) {
        if (const std::optional<int> place = precedence(scope, report)) scopes.emplace_back(*place, &scope);
    }
    std::ranges::sort(scopes);
    for (const auto& [place, scope] : std::span(scopes).first(std::min(scopes.size(), most_scopes)))
        report.roll.push_back(roll_of(job, *scope));
    add_wait_edges(evidence, report);
}

}  // namespace rollcall::rules
