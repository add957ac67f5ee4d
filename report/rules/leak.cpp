// Communicators are few, so a line that keeps making them must free them. So must one that makes access lists.
#include <algorithm>

#include "rules/rules.h"

namespace rollcall::rules {
namespace {

// A handful left for MPI_Finalize to clear away is common, and harmless.
constexpr std::uint64_t many_lists = 8;
constexpr std::uint64_t many_communicators = 100;
// MPICH has room for 2048.
constexpr std::uint64_t exhausting = 2000;

Findings find_leaks(const Evidence& evidence, bool ran_out) {
    const Job& job = evidence.job;
    Groups groups;
    facts::Leak worst;
    for (const Process& process : job.processes) {
        std::map<std::pair<Call, PathId>, std::uint64_t> alive;
        for (const Handle& handle : process.handles) {
            if (handle.kind == HandleKind::access_list) ++alive[{handle.call, handle.path}];
        }
        for (const ScopeView& scope : process.scopes()) {
            if (scope.kind == ScopeKind::communicator && !scope.closed && !scope.by_hdf5)
                ++alive[{scope.created_by, scope.created_at}];
        }
        const bool finished = process.committed_to_finalize();
        const bool failed = (process.dead() || process.exited) && !finished;
        for (const auto& [origin, count] : alive) {
            const bool is_list = is_hdf5(origin.first);
            if (count < (!finished ? exhausting : is_list ? many_lists : many_communicators)) continue;
            groups.add(process.rank, row::leaked(job, origin.first, origin.second, count));
            if (count > worst.count) worst = {count, is_list, worst.ran_out};
            const bool call_failed = std::ranges::any_of(
                process.incidents, [](const Incident& incident) { return incident.kind == IncidentKind::failed; });
            worst.ran_out = worst.ran_out || (count >= exhausting && (failed || call_failed));
        }
    }
    if (groups.empty() || worst.ran_out != ran_out) return {};
    Finding finding{.kind = Kind::communicator_leak,
                    .severity = Severity::warning,
                    .facts = worst,
                    .groups = groups.finish(),
                    .involved = groups.ranks(),
                    .effect = ran_out ? Effect::derails : Effect::none};
    finding.culprit = finding.groups.front().site;
    return {finding};
}

}  // namespace

Findings exhausted_communicators(const Evidence& evidence, const Symptoms&) { return find_leaks(evidence, true); }
Findings leaks(const Evidence& evidence, const Symptoms&) { return find_leaks(evidence, false); }

}  // namespace rollcall::rules
