// What the logs do not show is said, so that it never reads as clean.
#include <algorithm>

#include "rules/rules.h"

namespace rollcall::rules {
namespace {

RankSet ranks_with(const Job& job, bool Process::* flag) {
    RankSet ranks;
    for (const Process& process : job.processes) {
        if (process.*flag) ranks.add(process.rank);
    }
    return ranks;
}

}  // namespace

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
        finding.facts = facts::SilentRanks{silent, job.silent_hosts};
        if (!silent.empty()) finding.groups = {row::silent(silent)};
    }
    using Table = facts::Untracked::Table;
    for (const auto& [table, was_full] :
         {std::pair(Table::scopes, &Process::untracked), std::pair(Table::requests, &Process::requests_left),
          std::pair(Table::threads, &Process::threads_left), std::pair(Table::channels, &Process::channels_left),
          std::pair(Table::forms, &Process::forms_left), std::pair(Table::paths, &Process::paths_cut)}) {
        const RankSet full = ranks_with(job, was_full);
        if (!full.empty()) findings.push_back({Kind::incomplete_log, Severity::note, facts::Untracked{full, table}});
    }
    if (const RankSet ranks = ranks_with(job, &Process::bridge_left); !ranks.empty())
        findings.push_back({Kind::incomplete_log, Severity::note, facts::UntrackedBridge{ranks}});
    return findings;
}

Findings damaged_histories(const Evidence& evidence, const Symptoms&) {
    RankSet ranks;
    for (const Process& process : evidence.job.processes) {
        if (process.history_damaged()) ranks.add(process.rank);
    }
    if (ranks.empty()) return {};
    return {{Kind::incomplete_log, Severity::note, facts::DamagedHistories{ranks}}};
}

}  // namespace rollcall::rules
