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

// The access lists or communicators that one call on one line has made, and that are still alive.
struct Pile {
    Call call;
    PathId path;  // one of those that lead to the line
    std::uint64_t count;
};

std::uint64_t too_many(const Process& process, Call call) {
    if (!process.committed_to_finalize()) return exhausting;
    return is_hdf5(call) ? many_lists : many_communicators;
}

std::vector<Pile> leaked_by(const Job& job, const Process& process) {
    std::map<Call, std::map<PathId, std::uint64_t>> alive;
    for (const Handle& handle : process.handles) {
        if (handle.kind == HandleKind::access_list) ++alive[handle.call][handle.path];
    }
    for (const ScopeView& scope : process.scopes()) {
        if (scope.kind == ScopeKind::communicator && !scope.closed && !scope.by_hdf5)
            ++alive[scope.created_by][scope.created_at];
    }
    std::vector<Pile> piles;
    for (const auto& [call, by_path] : alive) {
        std::uint64_t total = 0;
        for (const auto& [path, count] : by_path) total += count;
        // Finding a path's line reads debug information, which a clean run should not have to wait for.
        if (total < too_many(process, call)) continue;
        for (const auto& [path, count] : by_path) {
            const Pile more{call, path, count};
            const auto pile = std::ranges::find_if(piles, [&](const Pile& other) {
                return other.call == more.call && job.paths->same_line(other.path, more.path);
            });
            if (pile != piles.end()) {
                pile->count += count;
            } else {
                piles.push_back(more);
            }
        }
    }
    std::erase_if(piles, [&](const Pile& pile) { return pile.count < too_many(process, pile.call); });
    return piles;
}

bool came_to_grief(const Process& process) {
    const bool ended_early = (process.dead() || process.exited) && !process.committed_to_finalize();
    return ended_early || std::ranges::count(process.incidents, IncidentKind::failed, &Incident::kind) > 0;
}

Findings find_leaks(const Evidence& evidence, bool ran_out) {
    const Job& job = evidence.job;
    Groups groups;
    facts::Leak worst;
    for (const Process& process : job.processes) {
        for (const Pile& pile : leaked_by(job, process)) {
            groups.add(process.rank, row::leaked(job, pile.call, pile.path, pile.count));
            if (pile.count > worst.count) worst = {pile.count, is_hdf5(pile.call), worst.ran_out};
            if (pile.count >= exhausting && came_to_grief(process)) worst.ran_out = true;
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
