// What one rank sends in a collective is exactly what its receiver expects, even where sizes vary by rank.
#include <algorithm>

#include "model/sequence.h"
#include "rules/rules.h"

namespace rollcall::rules {
namespace {

constexpr std::int32_t most_read = 256;

// What is left of a sum of shares that should have cancelled.
enum class Excess : std::uint8_t { none, sizes, types };

Excess excess_in(const Scope& scope, std::uint64_t total) {
    if (total << (64 - format::balance_size_bits) != 0) return Excess::sizes;
    const auto is_untyped = [](const Member& member) { return member.view->untyped; };
    return total == 0 || std::ranges::any_of(scope.members, is_untyped) ? Excess::none : Excess::types;
}

Excess imbalance_of(const Scope& scope) {
    const Member& first = scope.members.front();
    // The bystanders of an intercommunicator make the digests differ.
    const auto is_loose = [](const Member& member) { return member.view->loose; };
    const bool has_loose_calls = std::ranges::any_of(scope.members, is_loose);
    if (!scope.complete() || (has_loose_calls && first.view->members.second_group == 0)) return Excess::none;
    std::uint64_t total = 0;
    for (const Member& member : scope.members) {
        const bool is_level =
            has_loose_calls ? member.count() == first.count() : member.view->digest == first.view->digest;
        if (!is_level || member.view->unsized || member.process->thorough != first.process->thorough)
            return Excess::none;
        total += member.view->balance;
    }
    return excess_in(scope, total);
}

// The first position at which the ranks' shares do not cancel.
std::optional<std::uint64_t> first_unbalanced(const Scope& scope, const std::vector<Sequence>& sequences) {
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
            if (known && excess_in(scope, total) != Excess::none) return position;
        }
    }
    return std::nullopt;
}

Finding describe_unbalanced(const Job& job, const Scope& scope) {
    std::vector<Sequence> sequences;
    if (scope.size() <= most_read) sequences = {scope.members.begin(), scope.members.end()};
    const std::optional<std::uint64_t> position = first_unbalanced(scope, sequences);
    Finding finding{.kind = Kind::argument_mismatch, .involved = scope.rank_set()};
    facts::UnbalancedCounts counts{.scope = scope.any(), .in_types = imbalance_of(scope) == Excess::types};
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
        if (caller_on(scope) == caller && imbalance_of(scope) != Excess::none && findings.size() < 4)
            findings.push_back(describe_unbalanced(job, scope));
    }
    return findings;
}

}  // namespace rollcall::rules
