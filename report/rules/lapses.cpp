// One-sided calls keep to their epochs, a pending operation's buffers are left alone, and an active request is neither
// started nor, if it is a receive's, freed. Each process sees such a lapse for itself.
#include <algorithm>

#include "rules/rules.h"
#include "wording/lapse_rows.h"

namespace rollcall::rules {
namespace {

using LapseSequel = facts::Lapsed::Sequel;

// The kind of finding, and its severity if nothing went wrong in the call.
std::pair<Kind, Severity> classify(LapseKind kind) {
    switch (kind) {
        case LapseKind::no_epoch:
        case LapseKind::target_outside_epoch:
        case LapseKind::needs_lock:
        case LapseKind::epochs_overlap:
        case LapseKind::epoch_not_open:
        case LapseKind::freed_in_epoch:
        case LapseKind::transfer_unfenced:
            return {Kind::wrong_epoch, Severity::error};
        case LapseKind::sides_differ:
            return {Kind::argument_mismatch, Severity::error};
        case LapseKind::buffer_changed:
        case LapseKind::buffer_unmapped:
            return {Kind::buffer_changed, Severity::warning};
        case LapseKind::writes_pending_input:
        case LapseKind::writes_pending_output:
        case LapseKind::reads_pending_output:
        case LapseKind::input_overlaps_output:
        case LapseKind::output_overlaps_itself:
            return {Kind::buffer_overlap, Severity::warning};
        case LapseKind::started_twice:
            return {Kind::request_misused, Severity::error};
        case LapseKind::receive_freed:
            return {Kind::request_misused, Severity::warning};
        default:
            return {Kind::incomplete_log, Severity::note};
    }
}

bool raised(const Process& process, Serial from, Serial to) {
    return std::ranges::any_of(process.incidents, [&](const Incident& incident) {
        return incident.kind == IncidentKind::exception && incident.serial >= from && incident.serial < to;
    });
}

// What became of the call, or of a later one on its window.
LapseSequel sequel_of(const Process& process, const Lapse& lapse) {
    const ScopeView* scope = process.scope(lapse.scope);
    const bool on_window = scope != nullptr && scope->kind == ScopeKind::window;
    // Once a synchronisation has returned, MPI has let the lapse pass.
    const bool lingers = on_window && std::ranges::none_of(process.history().ring, [&](const Entry& entry) {
                             return entry.scope == lapse.scope && entry.serial > lapse.serial &&
                                    entry.result == Result::succeeded && entry.shape() != Shape::local;
                         });
    const auto follows = [&](const auto& call) {
        return call.serial == lapse.serial || (lingers && call.scope == lapse.scope && call.serial > lapse.serial);
    };
    const auto is_refusal = [&](const Incident& incident) {
        return incident.kind == IncidentKind::failed && incident.call != Call::Abort &&
               (follows(incident) || (incident.serial > lapse.serial && incident.path == lapse.path));
    };
    if (std::ranges::any_of(process.incidents, is_refusal)) return LapseSequel::refused;
    for (const Activity& activity : process.activities) {
        if (!follows(activity.innermost())) continue;
        if (process.dead() || process.exited) return LapseSequel::ended;
        if (activity.stalled_ms >= settled_ms) return LapseSequel::stuck;
    }
    return LapseSequel::none;
}

bool follows_from_trouble(const Process& process, const Lapse& lapse, const Symptoms& symptoms) {
    if (lapse.kind == LapseKind::started_twice) {
        // A request counts as active from before its start, which may have failed.
        return std::ranges::any_of(process.incidents, [&](const Incident& incident) {
            return incident.kind == IncidentKind::failed && incident.serial < lapse.serial &&
                   info(incident.call).shape == Shape::start;
        });
    }
    // A rank that is off the common path, or is unwinding, leaves epochs open as a matter of course.
    return classify(lapse.kind).first == Kind::wrong_epoch &&
           (raised(process, 0, lapse.serial) || symptoms.began_by(process, lapse.serial));
}

struct OwnLapse {
    const Process* process;
    const Lapse* lapse;
};

Finding finding_of(const Job& job, const Symptoms& symptoms, const std::vector<OwnLapse>& culprits) {
    const auto [kind, severity] = classify(culprits.front().lapse->kind);
    Groups calls;
    Groups others;
    RankSet ranks;
    LapseSequel sequel = LapseSequel::none;
    bool went_on = true;
    for (const auto& [process, own] : culprits) {
        ranks.add(process->rank);
        calls.add(process->rank, row::lapsed(job, *process, *own));
        if (own->other_call != Call::none) others.add(process->rank, row::beside_lapse(job, *own));
        // Each answer reads a rank's history.
        constexpr int most_examined = 64;
        if (sequel == LapseSequel::none && ranks.size() <= most_examined) sequel = sequel_of(*process, *own);
        went_on = went_on && process->finalized() && symptoms.involving(process->rank) == nullptr &&
                  !raised(*process, own->serial, UINT64_MAX);
    }
    if (sequel == LapseSequel::ended && job.ending == Ending::interrupted) sequel = LapseSequel::none;
    const Lapse* lapse = culprits.front().lapse;
    Finding finding{kind, severity, facts::Lapsed{*lapse, ranks, sequel}};
    if (severity == Severity::note) return finding;
    finding.groups = calls.finish();
    finding.culprit = finding.groups.front().site;
    append(finding.groups, others);
    finding.involved = ranks;
    // A receive waits for its message whatever its buffer, but MPI does refuse a call whose own two buffers overlap.
    const bool can_harm =
        severity == Severity::error || (lapse->kind == LapseKind::input_overlaps_output &&
                                        is_one_of(sequel, {LapseSequel::refused, LapseSequel::ended}));
    if (!can_harm) {
        std::get<facts::Lapsed>(finding.facts).sequel = LapseSequel::none;
    } else if (sequel == LapseSequel::refused && went_on) {
        // The program may have made the call to see it fail.
        finding.severity = Severity::warning;
    } else if (sequel != LapseSequel::none) {
        finding.severity = Severity::error;
        finding.effect = Effect::derails;
        finding.involved = sequel == LapseSequel::stuck ? symptoms.around(ranks) : RankSet::first(job.size());
    }
    return finding;
}

}  // namespace

Findings lapses(const Evidence& evidence, const Symptoms& symptoms) {
    constexpr std::size_t most_findings = 8;
    const Job& job = evidence.job;
    std::map<std::tuple<LapseKind, PathId, PathId>, std::vector<OwnLapse>> by_line;
    for (const Process& process : job.processes) {
        for (const Lapse& lapse : process.lapses) {
            if (!follows_from_trouble(process, lapse, symptoms))
                by_line[{lapse.kind, lapse.path, lapse.other_path}].push_back({&process, &lapse});
        }
    }
    std::vector<std::vector<OwnLapse>> in_order;
    for (auto& [line, culprits] : by_line) in_order.push_back(std::move(culprits));
    std::ranges::stable_sort(in_order, {}, [](const auto& culprits) {
        const Lapse& first = *culprits.front().lapse;
        return std::pair(classify(first.kind).second != Severity::error, first.serial);
    });
    in_order.resize(std::min(in_order.size(), most_findings));
    Findings findings;
    for (const auto& culprits : in_order) findings.push_back(finding_of(job, symptoms, culprits));
    // Nothing follows from the rest, so they must not be taken to follow from these.
    std::ranges::stable_partition(findings, [](const Finding& finding) { return finding.effect == Effect::none; });
    return findings;
}

}  // namespace rollcall::rules
