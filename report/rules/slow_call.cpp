// Context on what took long: stalls that cleared, and the slowest reads of serial files.
#include <algorithm>

#include "rules/rules.h"

namespace rollcall::rules {

Findings slow_calls(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Findings findings;
    Groups cleared;
    std::uint64_t longest = 0;
    for (const Process& process : job.processes) {
        const Observation& seen = process.observed;
        if (seen.cleared_ms == 0) continue;
        longest = std::max(longest, seen.cleared_ms);
        cleared.add(process.rank, row::plain(job, seen.cleared_call, seen.cleared_path));
    }
    if (!cleared.empty()) {
        findings.push_back({.kind = Kind::stall_cleared,
                            .severity = Severity::note,
                            .facts = facts::ClearedStall{longest},
                            .groups = cleared.finish()});
    }

    constexpr std::size_t most_listed = 5;
    std::vector<std::pair<const Process*, const Incident*>> slow;
    each_incident(job, IncidentKind::slow,
                  [&](const Process& process, const Incident& incident) { slow.emplace_back(&process, &incident); });
    std::ranges::stable_sort(slow, std::greater(), [](const auto& entry) { return entry.second->value; });
    Finding finding{.kind = Kind::slow_reads, .severity = Severity::note, .facts = facts::SlowReads{}};
    for (const auto& [process, incident] : std::span(slow).first(std::min(slow.size(), most_listed))) {
        const std::vector<std::string_view> parts = fields(incident->text);
        if (parts.size() < 2) continue;
        finding.groups.push_back(row::slow_read(job, *incident, parts[0], parts[1]));
        finding.groups.back().ranks = RankSet(process->rank);
    }
    if (!finding.groups.empty()) findings.push_back(finding);
    return findings;
}

}  // namespace rollcall::rules
