// What the logs do not show is said, so that it never reads as clean.
#include <algorithm>

#include "rules/groups.h"

namespace rollcall::rules {

Findings missing_evidence(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Findings findings;
    RankSet silent;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (job.rank(rank) == nullptr) silent.add(rank);
    }
    // MPI_Init returns only when every rank has called it.
    const bool started = std::ranges::any_of(job.processes, [](const Process& process) { return process.left_init(); });
    if (!job.silent_hosts.empty() || (started && !silent.empty())) {
        Finding& finding = findings.emplace_back(Finding{.kind = Kind::silent_ranks, .severity = Severity::warning});
        const std::string who = silent.empty() ? "some processes" : silent.words();
        if (!silent.empty()) finding.groups = {{.ranks = silent, .detail = "silent"}};
        if (job.silent_hosts.empty()) {
            finding.summary =
                fmt::format("there is no log of {}, so {} calls were not checked", who, silent.verb("its", "their"));
            finding.advice =
                "rollcall must be loaded on every rank, and its folder shared by every host. With Open MPI, give -x "
                "LD_PRELOAD for each program on the command line. "
                "A program that links MPI statically cannot be recorded.";
        } else {
            const auto hosts = std::span(job.silent_hosts).first(std::min<std::size_t>(job.silent_hosts.size(), 4));
            finding.summary = fmt::format("{} did not answer, so nothing is known of {}: {}{}",
                                          counted(job.silent_hosts.size(), "host"), who, fmt::join(hosts, ", "),
                                          hosts.size() < job.silent_hosts.size() ? ", ..." : "");
            finding.advice =
                "It may be frozen, down, or cut off from the run's folder. If its processes were killed, `rollcall "
                "report` on that host collects what they left.";
        }
    }
    RankSet full;
    for (const Process& process : job.processes) {
        if (process.untracked) full.add(process.rank);
    }
    if (!full.empty()) {
        findings.push_back(
            {.kind = Kind::incomplete_log,
             .severity = Severity::note,
             .summary = fmt::format(
                 "on {}, some communicators or requests were not tracked, so calls on them were not checked",
                 full.words()),
             .advice = "A larger ROLLCALL_MEMORY makes room for more."});
    }
    return findings;
}

Findings damaged_histories(const Evidence& evidence, const Symptoms&) {
    RankSet ranks;
    for (const Process& process : evidence.job.processes) {
        if (process.history_damaged()) ranks.add(process.rank);
    }
    if (ranks.empty()) return {};
    return {{Kind::incomplete_log, Severity::note, fmt::format("the past calls of {} could not be read", ranks.words()),
             "That part of the log is damaged, or was replaced while it was being read. The counts and digests of "
             "the calls are intact."}};
}

}  // namespace rollcall::rules
