// Every rank stays until MPI_Finalize. Tells the rank that left from those that the launcher then ended.
#include <algorithm>
#include <csignal>
#include <cstring>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

using format::Stage;

// In rising order of how surely the process brought it about.
enum class Way : std::uint8_t { stayed, swept_along, killed, ended_in_call, exited, aborted, crashed };

bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
}

std::string signal_name(int signal) {
    const std::map<int, const char*> names{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
                                           {SIGILL, "SIGILL"},   {SIGABRT, "SIGABRT"}, {SIGKILL, "SIGKILL"},
                                           {SIGTERM, "SIGTERM"}, {SIGINT, "SIGINT"}};
    return names.contains(signal) ? names.at(signal) : signal == 0 ? "a signal" : fmt::format("signal {}", signal);
}

bool has_live_window(const Process& process) {
    return std::ranges::any_of(process.scopes, [](const format::Scope& scope) {
        return scope.kind == format::ScopeKind::window && (scope.flags & format::Scope::closed) == 0;
    });
}

Way way_out(const Evidence& evidence, const Process& process, bool first_on_host, bool awaited) {
    const format::Observation& seen = process.header.observed;
    const Stage stage = process.header.stage;
    const bool inside = !process.activities.empty() && !process.activities.front().polling;
    if (inside && process.activities.front().innermost().call == Call::Abort) return Way::aborted;
    // The connector alone does not see MPI_Finalize return. MPICH aborts in it over a live window, which has its own
    // rule.
    const bool finalized =
        stage == Stage::finalized ||
        (stage >= Stage::finalizing && (!process.has(Process::Flag::sees_mpi) || has_live_window(process)));
    if (finalized || !(process.dead() || process.exited())) return Way::stayed;
    if (is_crash(seen.signal) && (process.uses_mpi() || inside)) return Way::crashed;
    const bool by_itself = process.exited() || seen.signal == format::Observation::no_signal;
    if (!process.uses_mpi()) return by_itself || seen.signal == 0 ? Way::stayed : Way::swept_along;
    if (evidence.job.ending == Ending::interrupted) return Way::swept_along;
    if (by_itself && !inside) return Way::exited;
    // An MPI ends a rank that has lost its launcher, however long it has waited.
    if (by_itself)
        return process.stalled_ms() < settled_ms && stage != Stage::committed && (first_on_host || process.exited())
                   ? Way::ended_in_call
                   : Way::swept_along;
    // A launcher that is told to stop passes these on, to one rank after another.
    if (seen.signal == SIGTERM || seen.signal == SIGINT || seen.signal == SIGHUP) return Way::swept_along;
    return first_on_host && (seen.died_alone != 0 ||
                             (awaited && process.activities.empty() && evidence.job.ending != Ending::lost))
               ? Way::killed
               : Way::swept_along;
}

void describe(const Job& job, Way way, const Process& first, const RankSet& ranks, Finding& finding) {
    const std::string who = first.uses_mpi() ? ranks.words() : "the program";
    const std::string call = first.activities.empty() ? "" : call_name(first.activities.front().outermost());
    const std::string where = call.empty() ? "outside any recorded call" : "inside " + call;
    const std::string signal = signal_name(first.header.observed.signal);
    const std::string rest =
        ranks.size() < job.size() ? " The other ranks were ended, or left waiting, because of it." : "";
    switch (way) {
        case Way::exited:
            finding.kind = Kind::missing_finalize;
            finding.summary = fmt::format("{} exited without calling MPI_Finalize", who);
            finding.advice =
                "Call MPI_Finalize on every path out of the program, or MPI_Abort to end the whole job." + rest;
            return;
        case Way::aborted:
            finding.summary =
                fmt::format("{} called MPI_Abort with code {}", who, first.activities.front().innermost().tag);
            finding.advice = "Look at the condition that leads to this line." + rest;
            return;
        case Way::crashed:
            finding.summary = fmt::format("{} crashed with {} {}", who, signal, where);
            finding.advice =
                (call.empty() ? "The fault lies after its last call. A core file or a sanitizer will give the line."
                              : "Check the buffers, counts and handles given to this call.") +
                rest;
            return;
        case Way::ended_in_call:
            finding.summary = fmt::format("{} {} ended {}, most likely for an error in that call", who,
                                          ranks.verb("was", "were"), where);
            finding.advice =
                "By default MPI ends the job on any error; its own message is above. Check the call's arguments." +
                rest;
            return;
        default:
            finding.summary = fmt::format("{} {} killed by {} {}", who, ranks.verb("was", "were"), signal, where);
            finding.advice =
                "The usual sender is the kernel's out-of-memory killer or the scheduler: check the job's memory use "
                "and the host's kernel log." +
                rest;
    }
}

}  // namespace

Findings departures(const Evidence& evidence, const Findings& symptoms) {
    const Job& job = evidence.job;
    std::map<std::string_view, std::uint32_t> first_death;
    std::vector<bool> awaited(job.size());
    for (const Process& process : job.processes) {
        if (!process.is_rank || !process.dead()) continue;
        const auto entry = first_death.try_emplace(process.header.host.view(), UINT32_MAX).first;
        entry->second = std::min(entry->second, process.header.observed.death_order);
    }
    std::map<const Providers*, bool> counted_in;
    for (const Wait& wait : evidence.waits.all) {
        for (const Need& need : wait.needs) {
            // A long wait for a busy rank is a stall, whoever ended it.
            if (wait.activity->stalled_ms >= 2 * settled_ms || std::exchange(counted_in[need.from], true)) continue;
            for (const Rank rank : need.from->ranks) {
                if (rank != unknown_rank) awaited[rank] = true;
            }
        }
    }
    std::map<Way, std::vector<const Process*>> by_way;
    for (const Process& process : job.processes) {
        if (!process.is_rank) continue;
        const bool first =
            process.dead() && first_death[process.header.host.view()] == process.header.observed.death_order;
        by_way[way_out(evidence, process, first, awaited[process.rank])].push_back(&process);
    }
    const Way way = by_way.empty() ? Way::stayed : by_way.rbegin()->first;
    if (way <= Way::swept_along) {
        if (way == Way::stayed && job.ending != Ending::interrupted && job.ending != Ending::lost) return {};
        Finding finding{.kind = Kind::ended_from_outside,
                        .severity = Severity::note,
                        .summary = "the job was ended from outside before it finished"};
        finding.advice =
            "That is what a time limit, Ctrl-C or the loss of the launcher looks like. The roll call shows where the "
            "ranks were.";
        return {finding};
    }

    const std::vector<const Process*>& leavers = by_way.rbegin()->second;
    const Process& first = *leavers.front();
    Groups groups;
    for (const Process* process : leavers) {
        Group group = whereabouts(job, *process);
        group.detail = group.call.empty() || process->dead() ? group.state + " " + group.detail : "";
        // Every rank's history would be too much to read when all went the same way.
        if (const std::string before = last_calls(job, leavers.size() <= 8 ? *process : first, 2); !before.empty())
            group.detail += (group.detail.empty() ? "" : ", ") + before;
        groups.add(process->rank, group);
    }
    Finding finding{.kind = Kind::rank_died};
    describe(job, way, first, groups.ranks(), finding);
    Findings everyone{Finding{.involved = RankSet::first(job.size())}};
    add_consequences(evidence, everyone, groups, finding);
    finding.hopeless = true;
    const auto last_serial = static_cast<std::uint32_t>(first.header.calls + 1);
    const bool inner_fault = std::ranges::any_of(symptoms, [&](const Finding& symptom) {
        return symptom.inner && symptom.place && moment_of(job, first, symptom);
    });
    if (evidence.waits.deadlocked(first.rank) || follows_divergence(job, first, last_serial, symptoms) || inner_fault) {
        finding.severity = Severity::note;
        finding.derails = false;
        finding.groups = groups.finish();
        finding.advice = "This came after the fault above.";
    }
    return {finding};
}

}  // namespace rollcall::rules
