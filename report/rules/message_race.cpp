// A receive from any rank must do no harm, whichever message arrives first.
#include <algorithm>

#include "model/playback.h"
#include "model/races.h"
#include "rules/rules.h"
#include "wording/messages.h"

namespace rollcall::rules {
namespace {

using Harm = facts::MessageRace::Harm;

Finding finding_of(const Job& job, const Race& race) {
    const Rank receiver = race.wildcard.process->rank;
    Finding finding{.kind = Kind::message_race,
                    .severity = race.harm == Harm::starved ? Severity::error : Severity::warning,
                    .facts = facts::MessageRace{race.harm, race.wildcard.call, receiver, race.taken.process->rank,
                                                race.rival.process->rank},
                    .culprit = job.site(race.wildcard.path),
                    .involved = RankSet(receiver)};
    finding.groups = {row::wildcard(job, race.wildcard, race.taken.process->rank)};
    if (race.later) finding.groups.push_back(row::after_wildcard(job, *race.later, race.harm));
    finding.groups.push_back(row::raced(job, race.taken, true));
    finding.groups.push_back(row::raced(job, race.rival, false));
    return finding;
}

// One for each line, with the ranks that it happened to first.
Findings findings_of(const Job& job, bool has_hung) {
    Findings findings;
    for (const Race& race : find_races(job)) {
        if ((race.harm == Harm::starved) == has_hung) findings.push_back(finding_of(job, race));
    }
    return findings;
}

RankSet unsearched(const Job& job) {
    RankSet ranks;
    for (const Process& process : job.processes) {
        if (receives_from_any_rank(process) && (process.opening_over || job.size() > most_played))
            ranks.add(process.rank);
    }
    return ranks;
}

}  // namespace

Findings races_behind_deadlock(const Evidence& evidence, const Symptoms& symptoms) {
    const auto is_deadlock = [](const Symptom& symptom) { return symptom.finding.kind == Kind::deadlock; };
    const auto may_have_raced = [&](const Process& process) {
        return process.thorough && process.blocked() && receives_from_any_rank(process);
    };
    if (std::ranges::none_of(symptoms.all, is_deadlock) || std::ranges::none_of(evidence.job.processes, may_have_raced))
        return {};
    return findings_of(evidence.job, true);
}

Findings message_races(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    const auto is_done = [](const Process& process) { return !process.is_rank || process.done_with_mpi(); };
    const auto is_thorough = [](const Process& process) { return process.thorough; };
    if (!symptoms.all.empty() || std::ranges::none_of(job.processes, is_thorough) ||
        !std::ranges::all_of(job.processes, is_done))
        return {};
    Findings findings = findings_of(job, false);
    if (const RankSet ranks = unsearched(job); !ranks.empty())
        findings.push_back(
            {Kind::incomplete_log, Severity::note, facts::UnsearchedWildcards{ranks, job.size() > most_played}});
    return findings;
}

}  // namespace rollcall::rules
