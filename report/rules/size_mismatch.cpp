// What one rank sends in a collective is exactly what its receiver expects, even where sizes vary by rank.
#include <algorithm>

#include "model/sequence.h"
#include "rules/rules.h"

namespace rollcall::rules {
namespace {

constexpr std::int32_t most_read = 256;

bool unbalanced(const Scope& scope) {
    bool is_untyped = false;
    std::uint64_t total = 0;
    for (const Member& member : scope.members) {
        if (member.view->digest != scope.any().digest || member.view->loose) return false;
        total += member.view->balance;
        is_untyped = is_untyped || member.view->untyped;
    }
    return scope.complete() && (is_untyped ? total << (64 - format::balance_size_bits) : total) != 0;
}

// The first position at which the ranks' shares do not cancel.
std::optional<std::uint64_t> first_unbalanced(const std::vector<Sequence>& sequences) {
    std::vector<Interval> places;
    for (const Sequence& sequence : sequences) sequence.add_places_to_look(format::longest_period, places);
    std::ranges::sort(places);
    std::uint64_t position = 1;
    for (const Interval place : places) {
        for (position = std::max(position, place.first); position <= place.last; ++position) {
            std::uint64_t total = 0;
            const bool known = std::ranges::all_of(sequences, [&](const Sequence& sequence) {
                const Step step = sequence.at(position);
                const Shape shape = step.exact ? info(step->call).shape : Shape::unknown;
                const bool varies = may_have_share(shape);
                if (varies) total += step->share;
                return varies;
            });
            if (known && total != 0) return position;
        }
    }
    return std::nullopt;
}

Finding describe_unbalanced(const Job& job, const Scope& scope) {
    std::vector<Sequence> sequences;
    if (scope.size() <= most_read) sequences = {scope.members.begin(), scope.members.end()};
    const std::optional<std::uint64_t> position = first_unbalanced(sequences);
    Finding finding{.kind = Kind::argument_mismatch, .involved = scope.rank_set()};
    facts::UnbalancedCounts counts{scope.any()};
    Groups groups;
    for (const Sequence& sequence : position ? std::span(sequences) : std::span<Sequence>()) {
        const Step step = sequence.at(*position);
        counts.call = step->programs_call();
        finding.culprit = job.site(step->path);
        finding.place = Place{scope.id(), *position};
        groups.add(sequence.member.rank(),
                   row::share(job, *step.entry, step->peer == sequence.member.view->members.self));
    }
    finding.groups = position ? groups.finish() : std::vector{row::no_longer_logged(finding.involved)};
    finding.facts = counts;
    return finding;
}

}  // namespace

Findings size_mismatches(const Job& job, Caller caller) {
    Findings findings;
    Groups own;
    Finding finding{.kind = Kind::argument_mismatch};
    each_incident(job, IncidentKind::own_signature, [&](const Process& process, const Incident& incident) {
        const std::optional<Site>& site = job.site(incident.path);
        if (!own.empty() && site != finding.culprit) return;
        finding.culprit = site;
        finding.facts = facts::SendUnlikeReceive{incident.call};
        if (const Scope* scope = job.scope(process, incident.scope))
            finding.place = Place{scope->id(), incident.position};
        own.add(process.rank, row::own_signature(job, incident));
    });
    if (!own.empty() && caller == Caller::program) {
        finding.groups = own.finish();
        finding.involved = own.ranks();
        findings.push_back(finding);
    }
    for (const Scope& scope : job.scopes) {
        if (caller_on(scope) == caller && unbalanced(scope) && findings.size() < 4)
            findings.push_back(describe_unbalanced(job, scope));
    }
    return findings;
}

}  // namespace rollcall::rules
