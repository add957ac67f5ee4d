// A send's type signature is a prefix of its receive's. More is truncation.
#include <algorithm>
#include <ranges>

#include "model/misfits.h"
#include "model/parting.h"
#include "rules/bypass.h"
#include "rules/causes.h"
#include "wording/findings.h"
#include "wording/messages.h"

namespace rollcall::rules {
namespace {

bool is_same_fault(const Misfit& one, const Misfit& other) {
    return one.send.path == other.send.path && one.receive.path == other.receive.path;
}

// The lines of the receive and the send, where both lead to one function of the program's, such as a halo update.
std::optional<std::array<Site, 2>> callers_of_one_function(const Job& job, const Misfit& misfit) {
    if (!job.site(misfit.receive.path) || !job.site(misfit.send.path)) return std::nullopt;
    const std::array ends{*job.site(misfit.receive.path), *job.site(misfit.send.path)};
    const std::array callers{where_parted(*job.paths, ends[0], ends), where_parted(*job.paths, ends[1], ends)};
    const bool meet_again = callers[0].depth < ends[0].depth && callers[1].depth < ends[1].depth &&
                            !callers[0].called.empty() && callers[0].called == callers[1].called;
    return meet_again ? std::optional(callers) : std::nullopt;
}

// About the first misfit, with rows for all that are the same fault. It involves the ranks that received them.
Finding mismatch_of(const Job& job, Kind kind, Severity severity, std::span<const Misfit> misfits) {
    const Misfit& first = misfits.front();
    const auto callers = callers_of_one_function(job, first);
    Groups receives;
    Groups sends;
    for (const Misfit& misfit : misfits) {
        if (!is_same_fault(misfit, first)) continue;
        Group receive = row::expects(job, misfit.receive, misfit.send.process->rank);
        Group send = row::sends(job, misfit.send, misfit.receive.process->rank, misfit.tag);
        if (callers) std::tie(receive.site, send.site) = std::pair(callers->front(), callers->back());
        receives.add(misfit.receive.process->rank, receive);
        sends.add(misfit.send.process->rank, send);
    }
    Finding finding{
        .kind = kind,
        .severity = severity,
        .facts = facts::MessageMismatch{first.send.process->rank, first.receive.process->rank, first.receive.call,
                                        first.send.contents, first.receive.contents, callers.has_value()},
        .groups = receives.finish(),
        .involved = receives.ranks()};
    finding.culprit = finding.groups.front().site ? finding.groups.front().site : job.site(first.send.path);
    append(finding.groups, sends);
    return finding;
}

// Whether the receive belongs to an exchange that the send does not. If both are of one, no slip brought them together.
bool is_across_exchanges(const Job& job, const Misfit& misfit) {
    const std::optional<std::size_t> depth = parting_depth(*job.paths, misfit.receive.path, misfit.send.path);
    if (!depth) return false;
    const auto sends_there = [&](const Entry& call) {
        return moves_message(call) && sends(call) &&
               job.paths->passes(call.path, job.paths->stages(misfit.receive.path)[*depth]);
    };
    return std::ranges::any_of(misfit.receive.process->history().ring, sends_there);
}

std::optional<Slip> slip_before(const Job& job, const Misfit& misfit) {
    if (!is_across_exchanges(job, misfit)) return std::nullopt;
    const auto is_in_time = [&](const Slip::Side& side) {
        return side.call.serial <= (side.witness == misfit.send.process->rank ? misfit.send : misfit.receive).serial;
    };
    std::optional<Slip> slip = find_slip(job, *misfit.send.process, *misfit.receive.process);
    return slip && slip->is_exchange && is_in_time(slip->calling) && is_in_time(slip->passing) ? slip : std::nullopt;
}

// The exchange that only one of two ranks made, and then the mismatch that it led to. Empty if there was none.
Findings missing_exchange(const Job& job, const Symptoms& symptoms, const Misfit& misfit, Finding mismatch) {
    std::optional<Slip> slip = slip_before(job, misfit);
    if (!slip) return {};
    add_partners(job, *slip);
    mismatch.involved = symptoms.around(mismatch.involved);
    const Finding cause = finding_for(job, Kind::missing_exchange, *slip, mismatch);
    wording::put_in_words(job, mismatch);
    return {cause, wording::as_consequence(mismatch)};
}

// Ranks that have parted ways take each other's messages for what they are not, and the logs date that only roughly.
bool follows_from_symptom(const Symptoms& symptoms, const Misfit& misfit) {
    const auto has_parted = [&](const Symptom& symptom) {
        const Finding& finding = symptom.finding;
        const bool is_parting = std::holds_alternative<facts::Bypass>(finding.facts) ||
                                is_one_of(finding.kind, {Kind::missing_collective, Kind::collective_mismatch});
        return is_parting && finding.involved.contains(misfit.receive.process->rank) &&
               !symptoms.was_in_step_after(*misfit.receive.process, misfit.receive.serial, finding);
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
    std::vector<Misfit> misfits;
    std::ranges::transform(found, std::back_inserter(misfits), &Truncation::misfit);
    const Misfit& first = misfits.front();
    Finding finding = mismatch_of(job, Kind::message_truncated, harmful ? Severity::error : Severity::warning, misfits);
    finding.involved = symptoms.around(finding.involved);
    if (!harmful) return {finding};
    finding.effect = Effect::derails;
    finding.hopeless = found.front().is_fatal;
    if (found.front().is_fatal || walked_out(*first.receive.process)) finding.involved = RankSet::first(job.size());
    constexpr std::size_t most_compared = 8;
    for (const Misfit& misfit : misfits | std::views::take(most_compared)) {
        if (Findings story = missing_exchange(job, symptoms, misfit, finding); !story.empty()) return story;
    }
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
        const bool is_error = fit == Fit::other_type;
        findings.push_back(mismatch_of(job, Kind::type_mismatch, is_error ? Severity::error : Severity::warning, left));
        // After a slip, any number of messages meet the wrong receives.
        if (Findings story = is_error ? missing_exchange(job, symptoms, first, findings.back()) : Findings();
            !story.empty()) {
            findings.pop_back();
            std::ranges::move(story, std::back_inserter(findings));
            break;
        }
        std::erase_if(left, [&](const Misfit& misfit) { return is_same_fault(misfit, first); });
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
