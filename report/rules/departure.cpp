// Every rank stays until MPI_Finalize. Tells the rank that left from those that the launcher then ended.
#include <algorithm>
#include <csignal>
#include <ranges>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

// Every rank's history would be too much to read when many went the same way.
constexpr std::size_t most_histories = 8;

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
    return std::ranges::any_of(process.scopes(),
                               [](const ScopeView& scope) { return scope.kind == ScopeKind::window && !scope.closed; });
}

bool is_polite(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP; }

Way way_out(const Job& job, const Process& process, bool first_on_host) {
    const Observation& seen = process.observed;
    const Stage stage = process.stage;
    const bool inside = !process.activities.empty() && !process.activities.front().polling;
    if (abort_of(process) != nullptr) return Way::aborted;
    // The connector alone does not see MPI_Finalize return. MPICH aborts in it over a live window, which has its own
    // rule.
    const bool finalized =
        stage == Stage::finalized || (process.entered_finalize() && (!process.sees_mpi || has_live_window(process)));
    if (finalized || !(process.dead() || process.exited)) return Way::stayed;
    if (is_crash(seen.signal) && (process.uses_mpi() || inside)) return Way::crashed;
    const bool by_itself = process.exited || seen.signal == Observation::no_signal;
    if (!process.uses_mpi()) return by_itself || seen.signal == 0 ? Way::stayed : Way::swept_along;
    if (job.ending == Ending::interrupted) return Way::swept_along;
    if (by_itself && !inside) return Way::exited;
    // An MPI ends a rank that has lost its launcher, however long it has waited.
    if (by_itself)
        return process.stalled_ms() < settled_ms && stage != Stage::committed && (first_on_host || process.exited)
                   ? Way::ended_in_call
                   : Way::swept_along;
    return first_on_host && seen.died_alone ? Way::killed : Way::swept_along;
}

std::vector<bool> awaited_ranks(const Evidence& evidence) {
    std::vector<bool> awaited(evidence.job.size());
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
    return awaited;
}

// How an MPI library ends its own process on an error.
bool gave_up(const Process& process) {
    const int signal = process.observed.signal;
    return !process.activities.empty() && (process.exited || signal == Observation::no_signal || signal == SIGABRT);
}

// Across a network, that error may be only the broken connection to a rank that had died.
bool lost_its_peer(const Evidence& evidence, const Process& process, const std::vector<const Process*>& fallen) {
    const auto waited_for = [&](const Process* peer) {
        if (peer->host == process.host && peer->observed.death_order >= process.observed.death_order) return false;
        return std::ranges::any_of(evidence.waits.of(process.rank), [&](const Wait& wait) {
            return std::ranges::any_of(wait.needs, [&](const Need& need) {
                return need.strength != Need::Strength::met && need.from->set.contains(peer->rank);
            });
        });
    };
    return gave_up(process) && abort_of(process) == nullptr && std::ranges::any_of(fallen, waited_for);
}

// The ranks that left in the surest way.
std::pair<Way, std::vector<const Process*>> find_leavers(const Evidence& evidence) {
    const Job& job = evidence.job;
    std::map<std::string_view, std::uint32_t> first_death;
    for (const Process& process : job.processes) {
        if (!process.is_rank || !process.dead()) continue;
        const auto entry = first_death.try_emplace(process.host, UINT32_MAX).first;
        entry->second = std::min(entry->second, process.observed.death_order);
    }
    const auto died_first = [&](const Process& process) {
        return process.dead() && first_death[process.host] == process.observed.death_order;
    };
    const std::vector<bool> awaited = awaited_ranks(evidence);
    std::map<Way, std::vector<const Process*>> by_way{{Way::stayed, {}}};
    std::vector<const Process*> missed;
    std::vector<const Process*> fallen;
    for (const Process& process : job.processes) {
        const int signal = process.observed.signal;
        const bool struck = is_crash(signal) || (process.activities.empty() && (signal == SIGKILL || signal == 0));
        if (process.is_rank && died_first(process) && !process.exited && struck && !gave_up(process) &&
            fallen.size() < most_histories)
            fallen.push_back(&process);
    }
    for (const Process& process : job.processes) {
        if (!process.is_rank) continue;
        const Way way = way_out(job, process, died_first(process));
        by_way[way != Way::stayed && lost_its_peer(evidence, process, fallen) ? Way::swept_along : way].push_back(
            &process);
        if (process.activities.empty() && awaited[process.rank]) missed.push_back(&process);
    }
    auto [way, leavers] = *by_way.rbegin();
    if (way == Way::stayed || way > Way::killed || job.ending == Ending::interrupted) return {way, leavers};

    // Each host has a first death, and Hydra kills the other ranks too soon for the order to show. What tells then is
    // that the others were waiting for just one rank.
    const bool unclear = way == Way::swept_along || leavers.size() > 1;
    const bool spans_hosts = first_death.size() > 1;
    const bool likelier =
        missed.size() == 1 && (std::ranges::find(leavers, missed.front()) != leavers.end() ||
                               (spans_hosts && std::ranges::find(fallen, missed.front()) != fallen.end()));
    // Among ranks that were all dying at once, the order in which they finished is only the scheduler's.
    const bool no_order = way == Way::swept_along && !spans_hosts;
    if ((unclear || spans_hosts) && likelier && job.ending != Ending::lost &&
        (no_order || died_first(*missed.front()))) {
        const auto alike = [&](const Process* other) {
            return other->observed.signal == missed.front()->observed.signal;
        };
        // A launcher that is told to stop passes the same polite signal to every rank.
        if (!is_polite(missed.front()->observed.signal) || std::ranges::count_if(leavers, alike) == 1)
            return {Way::killed, missed};
    }
    const auto elsewhere = [host = leavers.front()->host](const Process* process) { return process->host != host; };
    const bool outlived = std::ranges::any_of(
        job.processes, [](const Process& process) { return process.is_rank && !process.dead() && !process.exited; });
    return {std::ranges::any_of(leavers, elsewhere) && !outlived ? Way::swept_along : way, leavers};
}

// How the process went, with its last calls under that.
void add_leaver(const Job& job, const Process& process, bool with_history, Groups& groups, Groups& history) {
    Group group = whereabouts(job, process);
    const int signal = process.observed.signal;
    const Incident* abort = abort_of(process);
    if (abort != nullptr) {
        group = {
            .call = "MPI_Abort", .detail = fmt::format("with code {}", abort->value), .site = job.site(abort->path)};
    } else if (process.exited) {
        group.detail = fmt::format("exited with status {}", process.exit_status);
    } else {
        group.detail = signal == Observation::no_signal ? "exited" : "ended by " + signal_name(signal);
    }
    const std::string place = job.size() > 1 ? fmt::format(" on {}", process.host) : "";
    if (with_history && abort == nullptr && !process.exited) group.detail += place;
    groups.add(process.rank, group);
    if (!with_history) return;
    int shown = 0;
    for (const Entry& entry : process.history().ring | std::views::reverse) {
        if (entry.depth > 0 || entry.result == Result::not_returned || (abort && entry.serial >= abort->serial))
            continue;
        history.add(process.rank, {.call = call_name(entry),
                                   .detail = shown == 0 ? "its last completed call" : "the one before",
                                   .site = job.site(entry.path)});
        if (++shown == 2) break;
    }
}

void describe(const Job& job, Way way, const Process& first, const RankSet& ranks, Finding& finding) {
    const std::string who = first.uses_mpi() ? ranks.words() : "the program";
    const std::string call = first.activities.empty() ? "" : call_name(first.activities.front().outermost());
    const std::string where = call.empty() ? "outside any recorded call" : "inside " + call;
    const std::string signal = signal_name(first.observed.signal);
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
            finding.summary = fmt::format("{} called MPI_Abort with code {}", who, abort_of(first)->value);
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
            // Before Linux 6.15, only the parent of a process can be sure to learn its signal.
            finding.advice = first.observed.signal == 0
                                 ? "The launcher's message above names the signal. SIGSEGV and its like mean a crash; "
                                   "SIGKILL usually comes from the kernel's out-of-memory killer or the scheduler."
                                 : "The usual sender is an out-of-memory killer or the scheduler: check the job's "
                                   "memory use and the host's kernel log.";
            finding.advice += rest;
    }
}

}  // namespace

Findings departures(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    const auto [way, leavers] = find_leavers(evidence);
    if (way <= Way::swept_along) {
        if (way == Way::stayed && job.ending != Ending::interrupted && job.ending != Ending::lost) return {};
        Finding finding{.kind = Kind::ended_from_outside,
                        .severity = Severity::note,
                        .summary = "the job was ended from outside before it finished"};
        finding.advice =
            "That is what a time limit, Ctrl-C or the loss of the launcher looks like. If the launcher's message "
            "names a rank, that one was killed first. The roll call shows where the ranks were.";
        return {finding};
    }

    const Process& first = *leavers.front();
    Groups groups;
    Groups history;
    for (const Process* process : leavers)
        add_leaver(job, *process, leavers.size() <= most_histories || process == &first, groups, history);
    Finding finding{.kind = Kind::rank_died};
    describe(job, way, first, groups.ranks(), finding);
    add_consequences(evidence, symptoms, groups, finding, true);
    std::vector<Group> before = history.finish();
    std::ranges::stable_sort(before, {}, &Group::detail);
    finding.groups.insert(finding.groups.begin() + std::ssize(groups.finish()), before.begin(), before.end());
    finding.hopeless = true;
    const Incident* abort = abort_of(first);
    const auto last_serial = abort != nullptr ? abort->serial : first.calls + 1;
    if (evidence.waits.deadlocked(first.rank) || symptoms.began_before(first, last_serial) ||
        symptoms.reached_hdf5_of(first)) {
        finding.severity = Severity::note;
        finding.effect = Effect::none;
        finding.groups = groups.finish();
        finding.advice = "This came after the fault above.";
    }
    return {finding};
}

}  // namespace rollcall::rules
