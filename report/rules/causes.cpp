// Orders events by each process's own count of calls, since the hosts' clocks need not agree.
#include "rules/causes.h"

#include <algorithm>
#include <ranges>

#include "model/sequence.h"

namespace rollcall::rules {

std::optional<Serial> moment_of(const Job& job, const Process& process, const Finding& divergence) {
    const Scope* scope = divergence.place ? job.scope(divergence.place->scope) : nullptr;
    if (scope == nullptr) return std::nullopt;
    const auto member = std::ranges::find(scope->members, &process, &Member::process);
    if (member == scope->members.end()) return std::nullopt;
    if (member->count() >= divergence.place->position) {
        const Step step = Sequence(*member).at(divergence.place->position);
        return step ? step->serial : member->view->created_serial;
    }
    if (member->view->closed) return member->view->closed_serial;
    return process.entered_finalize() ? std::optional(process.finalize_serial) : std::nullopt;
}

bool follows_divergence(const Job& job, const Process& process, Serial serial, const Findings& symptoms) {
    return std::ranges::any_of(symptoms, [&](const Finding& symptom) {
        if (symptom.severity != Severity::error || symptom.inner || symptom.aside) return false;
        const std::optional<Serial> moment = moment_of(job, process, symptom);
        // Arguments that differ can make the call itself fail.
        return moment && (*moment < serial || (*moment == serial && symptom.kind == Kind::argument_mismatch));
    });
}

const Incident* abort_of(const Process& process) {
    const auto found = std::ranges::find_if(process.incidents, [](const Incident& incident) {
        return incident.kind == IncidentKind::failed && incident.call == Call::Abort;
    });
    return found != process.incidents.end() ? &*found : nullptr;
}

bool walked_out(const Process& process) {
    return abort_of(process) != nullptr || (process.stage == Stage::running && process.exited);
}

const Finding* symptom_of(const Findings& symptoms, Rank rank) {
    const auto found = std::ranges::find_if(
        symptoms, [&](const Finding& symptom) { return !symptom.aside && symptom.involved.contains(rank); });
    return found != symptoms.end() ? &*found : nullptr;
}

std::size_t calls_since(const Process& process, Serial serial) {
    std::size_t count = 0;
    for (const Entry& entry : process.history().ring | std::views::reverse) {
        if (entry.serial <= serial) return count;
        const Shape shape = info(entry.call).shape;
        const bool winds_down = shape == Shape::close || shape == Shape::release || shape == Shape::h5_close ||
                                shape == Shape::finalize || shape == Shape::abort || shape == Shape::h5_library_close;
        // What a rank does while it waits for MPI_Abort to take effect is not the program's doing.
        if (shape == Shape::abort) count = 0;
        if (entry.depth == 0 && !entry.by_hdf5 && !winds_down) ++count;
    }
    return SIZE_MAX;
}

void add_consequences(const Evidence& evidence, const Findings& symptoms, const Groups& own, Finding& cause) {
    const RankSet guilty = own.ranks();
    cause.groups = own.finish();
    cause.involved = guilty;
    cause.derails = true;
    if (!cause.culprit) cause.culprit = cause.groups.front().site;
    for (const Finding& symptom : symptoms) {
        if (!symptom.aside && symptom.involved.overlaps(guilty)) cause.involved.add(symptom.involved);
    }
    const auto ends_job = [&](const Process& process) { return guilty.contains(process.rank) && walked_out(process); };
    if (std::ranges::any_of(evidence.job.processes, ends_job)) cause.involved = RankSet::first(evidence.job.size());
    Groups others;
    for (const Process& process : evidence.job.processes) {
        if (!process.is_rank || guilty.contains(process.rank) || !cause.involved.contains(process.rank)) continue;
        Group group = waiting_for(evidence, process);
        if (process.dead() && group.call.empty()) group.detail = "was outside any recorded call";
        others.add(process.rank, group);
    }
    append(cause.groups, others);
}

}  // namespace rollcall::rules
