// Communicators are few, so a line that keeps making them must free them. So must one that makes access lists.
#include <algorithm>

#include "rules/groups.h"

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
    std::uint64_t most = 0;
    bool lists = false;
    bool exhausted = false;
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
            groups.add(process.rank, std::string(info(origin.first).name),
                       fmt::format("{} never {}", count, is_list ? "closed" : "freed"), job.site(origin.second));
            lists = count > most ? is_list : lists;
            most = std::max(most, count);
            const bool call_failed = std::ranges::any_of(
                process.incidents, [](const Incident& incident) { return incident.kind == IncidentKind::failed; });
            exhausted = exhausted || (count >= exhausting && (failed || call_failed));
        }
    }
    if (groups.empty() || exhausted != ran_out) return {};
    Finding finding{.kind = Kind::communicator_leak,
                    .severity = Severity::warning,
                    .groups = groups.finish(),
                    .involved = groups.ranks(),
                    .effect = exhausted ? Effect::derails : Effect::none};
    finding.summary = lists ? fmt::format("{} file access lists were never closed, and each holds a communicator", most)
                            : fmt::format("{} communicators from one line were never freed", most);
    if (exhausted) finding.summary += "; MPI appears to have run out";
    finding.advice =
        fmt::format("MPI has room for only so many communicators (MPICH for about 2000), so a longer run fails. {}",
                    lists ? "Close each list with H5Pclose once the file is open, or make one and reuse it."
                          : "Free each with MPI_Comm_free, or make one and reuse it.");
    finding.culprit = finding.groups.front().site;
    return {finding};
}

}  // namespace

Findings exhausted_communicators(const Evidence& evidence, const Symptoms&) { return find_leaks(evidence, true); }
Findings leaks(const Evidence& evidence, const Symptoms&) { return find_leaks(evidence, false); }

}  // namespace rollcall::rules
