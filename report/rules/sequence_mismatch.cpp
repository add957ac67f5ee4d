// On each scope, every rank makes the same collectives, in the same order, with the same arguments.
#include <algorithm>
#include <ranges>

#include "model/line_up.h"
#include "model/parting.h"
#include "rules/causes.h"
#include "rules/mismatch.h"
#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

Mismatch classify(const Witnesses& witnesses) {
    using Type = Divergence::Type;
    const Type type = witnesses.divergence.type;
    if (type == Type::lost || witnesses.find(&Witness::made_call) == nullptr) return lost_difference(witnesses);
    if (witnesses.extra && witnesses.extra->reordered) return reordered_calls(witnesses);
    if (witnesses.extra || type == Type::missing) return skipped_call(witnesses);
    return type == Type::arguments ? other_arguments(witnesses) : other_calls(witnesses);
}

Group row_of(const Witnesses& witnesses, const Witness& witness, const Mismatch& mismatch) {
    const std::size_t variant = witness.party + 1;
    if (witnesses.lost_call_of(witness)) return row::lost_call(variant);
    if (!witness.made_call()) return row::stayed_away(witnesses.job, witness.member);
    std::vector<Argument> shown = witnesses.arguments_of(witness);
    const auto* other = std::get_if<facts::OtherArguments>(&mismatch.how);
    const bool is_pinned_down = other != nullptr && !other->arguments.empty();
    if (is_pinned_down)
        std::erase_if(shown, [&](const Argument& argument) { return !other->arguments.contains(argument.name); });
    const bool needs_variant = mismatch.kind == Kind::argument_mismatch && !is_pinned_down;
    return row::took_part(witnesses.job, *witness.step.entry, shown,
                          needs_variant ? std::optional(variant) : std::nullopt);
}

Groups rows_of(const Witnesses& witnesses, const Mismatch& mismatch) {
    Groups groups;
    for (const Witness& witness : witnesses.all) {
        const Group group = row_of(witnesses, witness, mismatch);
        for (const Rank rank : witness.ranks) groups.add(rank, group);
    }
    const PathId last = witnesses.last_together();
    // Calls that one side has to itself are no sign that the ranks work apart.
    return witnesses.extra ? groups.parted(*witnesses.job.paths, last)
                           : groups.parted_unless_apart(witnesses.job, last);
}

bool damages_file(const Scope& scope, const Mismatch& mismatch) {
    const bool only_reads = mismatch.blamed != nullptr &&
                            is_one_of(mismatch.blamed->shape(), {Shape::h5_read, Shape::nc_read}) &&
                            !std::holds_alternative<facts::LostDifference>(mismatch.how);
    return is_one_of(scope.kind(), {ScopeKind::hdf5_file, ScopeKind::netcdf_file}) && scope.any().writable &&
           !only_reads;
}

// A rank that failed to open what the others had created further up in the program had left out the creation by then.
std::optional<Serial> skipped_before_failed_open(const Witnesses& witnesses, const Process& process,
                                                 const Entry& creation) {
    const Job& job = witnesses.job;
    const std::string created = subject(creation);
    const auto is_failed_open = [&](const Entry& call) {
        return call.shape() == Shape::h5_open && call.result == Result::failed &&
               (subject(call) + '/').starts_with(created + '/');
    };
    const std::vector<Entry>& ring = process.history().ring;
    const auto open = std::find_if(ring.rbegin(), ring.rend(), is_failed_open);
    if (open == ring.rend() || !parting_depth(*job.paths, creation.path, open->path)) return std::nullopt;
    const std::array sites{*job.site(creation.path), *job.site(open->path)};
    const bool is_further_up =
        where_parted(*job.paths, sites[0], sites).line < where_parted(*job.paths, sites[1], sites).line;
    return is_further_up ? std::optional(open->serial - 1) : std::nullopt;
}

// When the ranks that made no further collective left the common path, where their logs show it.
std::map<Rank, Serial> moments_of_absence(const Witnesses& witnesses, const Entry* blamed) {
    constexpr std::size_t most_read = 256;  // as many as the rules about causes examine
    std::map<Rank, Serial> moments;
    if (blamed == nullptr || blamed->shape() != Shape::h5_create) return moments;
    for (const Witness& witness : witnesses.all) {
        if (witness.member.count() >= witnesses.position) continue;
        for (const Rank rank : witness.ranks | std::views::take(most_read)) {
            const Process* process = witnesses.job.rank(rank);
            const auto moment =
                process != nullptr ? skipped_before_failed_open(witnesses, *process, *blamed) : std::nullopt;
            if (moment) moments[rank] = *moment;
        }
    }
    return moments;
}

// Sizes that differ leave the ranks in step, unless MPI refuses such a call on some of them.
bool has_failed_since(const Scope& scope, std::uint64_t position) {
    return std::ranges::any_of(scope.members, [&](const Member& member) {
        return std::ranges::any_of(member.process->incidents, [&](const Incident& incident) {
            return incident.kind == IncidentKind::failed && incident.scope == member.view->number &&
                   incident.position >= position;
        });
    });
}

Finding finding_for(const Job& job, const Scope& scope, const Divergence& divergence) {
    const Witnesses witnesses(job, scope, divergence);
    Mismatch mismatch = classify(witnesses);
    std::vector<Group> groups = rows_of(witnesses, mismatch).finish();
    refine_for_hdf5(witnesses, mismatch, groups);
    const Entry* blamed = mismatch.blamed;
    const bool stuck = stuck_at(scope, divergence.position, mismatch.effect == Effect::derails);
    const bool led_to_failure = mismatch.kind == Kind::argument_mismatch && mismatch.effect == Effect::none &&
                                has_failed_since(scope, divergence.position);
    const std::optional<Site> culprit =
        blamed != nullptr ? wording::as_shown(job, job.site(blamed->path), groups) : std::nullopt;
    Finding finding{
        .kind = mismatch.kind,
        .facts = facts::Mismatch{mismatch.how, scope.any(), blamed != nullptr ? std::optional(*blamed) : std::nullopt,
                                 damages_file(scope, mismatch)},
        .groups = std::move(groups),
        .culprit = culprit,
        .place = Place{scope.id(), witnesses.position},
        .involved = scope.rank_set(),
        .effect = stuck || led_to_failure ? Effect::derails : mismatch.effect,
        .hopeless = stuck,
        .began = moments_of_absence(witnesses, blamed)};
    if (finding.kind == Kind::missing_collective) wording::point_at_condition(job, finding);
    if (scope.kind() != ScopeKind::hdf5_reads) return finding;
    finding.kind = Kind::metadata_read;
    if (!stuck) {
        // A read that HDF5's cache serves makes no MPI call, so such a program can get by for a long time.
        finding.severity = Severity::warning;
        finding.effect = Effect::none;
    }
    return finding;
}

Trouble trouble_in(const Job& job, const Symptoms& symptoms) {
    const auto is_deadlock = [](const Symptom& symptom) { return symptom.finding.kind == Kind::deadlock; };
    const auto has_failed = [](const Process& process) {
        return process.is_rank && (walked_out(process) || (process.observed.died_alone && !process.done_with_mpi()));
    };
    return std::ranges::any_of(symptoms.all, is_deadlock)   ? Trouble::deadlock
           : std::ranges::any_of(job.processes, has_failed) ? Trouble::failure
                                                            : Trouble::none;
}

Findings find_mismatches(const Evidence& evidence, Caller caller, Trouble trouble) {
    // Scopes come in order of creation, and one fault upsets every later scope of a loop alike.
    constexpr std::size_t most_findings = 32;
    Findings findings;
    for (const Scope& scope : evidence.job.scopes) {
        if (findings.size() >= most_findings) break;
        if (caller_on(scope) != caller) continue;
        // Such a scope only numbers the intercommunicators between two groups, whose two sides make different calls.
        if (scope.kind() == ScopeKind::meeting && info(scope.any().created_by).shape == Shape::bridge) continue;
        for (const Values values : {Values::compared, Values::ignored}) {
            std::optional<Divergence> divergence = first_divergence(scope, values);
            line_up(scope, *evidence.job.paths, trouble, divergence);
            if (!divergence) break;
            findings.push_back(finding_for(evidence.job, scope, *divergence));
            if (findings.back().effect != Effect::spoils_value) break;
        }
    }
    std::ranges::move(size_mismatches(evidence.job, caller), std::back_inserter(findings));
    return findings;
}

}  // namespace

Findings mismatches(const Evidence& evidence, const Symptoms& symptoms) {
    return find_mismatches(evidence, Caller::program, trouble_in(evidence.job, symptoms));
}
Findings mismatches_inside_hdf5(const Evidence& evidence, const Symptoms&) {
    return find_mismatches(evidence, Caller::hdf5, Trouble::none);
}

}  // namespace rollcall::rules
