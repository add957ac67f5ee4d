// A send's type signature is a prefix of its receive's. More is truncation.
#include <algorithm>

#include "model/misfits.h"
#include "rules/causes.h"
#include "wording/messages.h"

namespace rollcall::rules {
namespace {

facts::MessageMismatch facts_of(const Misfit& misfit) {
    return {misfit.send.process->rank, misfit.receive.process->rank, misfit.receive.call, misfit.send.contents,
            misfit.receive.contents};
}

bool is_same_fault(const Misfit& one, const Misfit& other) {
    return one.send.path == other.send.path && one.receive.path == other.receive.path;
}

void add_rows(const Job& job, const Misfit& misfit, Groups& receives, Groups& sends) {
    receives.add(misfit.receive.process->rank, row::expects(job, misfit.receive, misfit.send.process->rank));
    sends.add(misfit.send.process->rank, row::sends(job, misfit.send, misfit.receive.process->rank, misfit.tag));
}

// Ranks that have parted ways take each other's messages for what they are not, and the logs date that only roughly.
bool follows_from_symptom(const Symptoms& symptoms, const Misfit& misfit) {
    const auto has_parted = [&](const Symptom& symptom) {
        const Finding& finding = symptom.finding;
        const bool is_parting = std::holds_alternative<facts::Bypass>(finding.facts) ||
                                is_one_of(finding.kind, {Kind::missing_collective, Kind::collective_mismatch});
        return is_parting && finding.involved.contains(misfit.receive.process->rank);
    };
    return std::ranges::any_of(symptoms.all, has_parted) ||
           symptoms.began_before(*misfit.receive.process, misfit.receive.serial);
}

// A program may ask for the error and deal with it.
bool stopped_its_rank(const Symptoms& symptoms, const Truncation& truncation) {
    const Process& process = *truncation.misfit.receive.process;
    const auto is_uncaught = [&](const Incident& incident) {
        return incident.kind == IncidentKind::exception && incident.call == Call::none;
    };
    const bool is_in_trouble = walked_out(process) || symptoms.involving(process.rank) != nullptr ||
                               std::ranges::any_of(process.incidents, is_uncaught);
    return truncation.is_fatal || truncation.is_stuck ||
           (is_in_trouble && calls_since(process, truncation.serial) == 0);
}

Findings truncations(const Evidence& evidence, const Symptoms& symptoms, bool harmful) {
    const Job& job = evidence.job;
    std::vector<Truncation> found = find_truncations(job, evidence.messages);
    std::erase_if(found, [&](const Truncation& each) {
        return stopped_its_rank(symptoms, each) != harmful ||
               symptoms.began_before(*each.misfit.receive.process, each.serial);
    });
    if (found.empty()) return {};
    const Misfit& first = found.front().misfit;
    Finding finding{.kind = Kind::message_truncated,
                    .severity = harmful ? Severity::error : Severity::warning,
                    .facts = facts_of(first),
                    .culprit = job.site(first.receive.path)};
    Groups receives;
    Groups sends;
    for (const Truncation& each : found) {
        if (is_same_fault(each.misfit, first)) add_rows(job, each.misfit, receives, sends);
    }
    finding.groups = receives.finish();
    append(finding.groups, sends);
    finding.involved = symptoms.around(receives.ranks());
    if (!harmful) return {finding};
    finding.effect = Effect::derails;
    finding.hopeless = found.front().is_fatal;
    if (found.front().is_fatal || walked_out(*first.receive.process)) finding.involved = RankSet::first(job.size());
    return {finding};
}

Findings misfits_of(const Evidence& evidence, const Symptoms& symptoms, Fit fit) {
    constexpr std::size_t most_findings = 4;
    const Job& job = evidence.job;
    std::vector<Misfit> left = evidence.type_misfits;
    std::erase_if(left, [&](const Misfit& misfit) {
        return fit_of(misfit.send.contents, misfit.receive.contents) != fit || follows_from_symptom(symptoms, misfit);
    });
    Findings findings;
    while (!left.empty() && findings.size() < most_findings) {
        const Misfit first = left.front();
        Groups receives;
        Groups sends;
        for (const Misfit& misfit : left) {
            if (is_same_fault(misfit, first)) add_rows(job, misfit, receives, sends);
        }
        std::erase_if(left, [&](const Misfit& misfit) { return is_same_fault(misfit, first); });
        findings.push_back(
            {.kind = Kind::type_mismatch,
             .severity = fit == Fit::other_type ? Severity::error : Severity::warning,
             .facts = facts_of(first),
             .groups = receives.finish(),
             .culprit = job.site(first.receive.path != PathId::unknown ? first.receive.path : first.send.path),
             .involved = receives.ranks()});
        append(findings.back().groups, sends);
    }
    return findings;
}

}  // namespace

Findings truncated_messages(const Evidence& evidence, const Symptoms& symptoms) {
    return truncations(evidence, symptoms, true);
}

Findings mistyped_messages(const Evidence& evidence, const Symptoms& symptoms) {
    return misfits_of(evidence, symptoms, Fit::other_type);
}

Findings message_hazards(const Evidence& evidence, const Symptoms& symptoms) {
    Findings findings = truncations(evidence, symptoms, false);
    std::ranges::move(misfits_of(evidence, symptoms, Fit::other_sign), std::back_inserter(findings));
    return findings;
}

}  // namespace rollcall::rules
