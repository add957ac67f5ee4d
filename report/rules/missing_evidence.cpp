// What the logs do not show is said, so that it never reads as clean.
#include <algorithm>
#include <map>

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

void add_unseen_libraries(const Job& job, Findings& findings) {
    std::map<std::pair<format::Unseen, std::string_view>, RankSet> users;
    for (const Process& process : job.processes) {
        for (const auto& [library, file] : process.unseen) users[{library, base_name(file)}].add(process.rank);
    }
    for (const auto& [what, ranks] : users) {
        findings.push_back({Kind::unseen_library, Severity::warning,
                            facts::UnseenLibrary{ranks, what.first, std::string(what.second)}});
    }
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
    add_unseen_libraries(job, findings);
    using Table = facts::Untracked::Table;
    for (const auto& [table, was_full] :
         {std::pair(Table::scopes, &Process::untracked), std::pair(Table::requests, &Process::requests_left),
          std::pair(Table::threads, &Process::threads_left), std::pair(Table::channels, &Process::channels_left),
          std::pair(Table::forms, &Process::forms_left), std::pair(Table::paths, &Process::paths_cut)}) {
        const RankSet full = ranks_with(job, was_full);
        // Each channel has forms, so one note says it all.
        if (table == Table::forms && !ranks_with(job, &Process::channels_left).empty()) continue;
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
