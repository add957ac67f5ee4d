// Judges how each rank went, takes the way that is most surely a rank's own doing, and checks it against who was
// waiting for whom.
#include "rules/leavers.h"

#include <algorithm>
#include <csignal>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

using Way = facts::Departure::Way;
using Processes = std::vector<const Process*>;

// By how surely the process brought it about.
constexpr std::array surest_first{Way::crashed, Way::aborted, Way::exited, Way::ended_in_call, Way::killed};

bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGFPE || signal == SIGILL || signal == SIGABRT;
}

bool is_polite(int signal) { return signal == SIGTERM || signal == SIGINT || signal == SIGHUP; }

bool is_among(const Process* process, const Processes& these) {
    return std::ranges::find(these, process) != these.end();
}

bool is_in_call(const Process& process) { return !process.activities.empty() && !process.activities.front().polling; }

bool ended_by_itself(const Process& process) {
    return process.exited || process.observed.signal == Observation::no_signal;
}

bool crashed(const Process& process) {
    return is_crash(process.observed.signal) && (process.uses_mpi() || is_in_call(process));
}

// How an MPI library ends its own process on an error.
bool gave_up(const Process& process) {
    return !process.activities.empty() && (ended_by_itself(process) || process.observed.signal == SIGABRT);
}

bool was_struck_down(const Process& process) {
    const int signal = process.observed.signal;
    const bool killed_outside_call = process.activities.empty() && (signal == SIGKILL || signal == 0);
    return (is_crash(signal) || killed_outside_call) && !process.exited && !gave_up(process);
}

bool has_live_window(const Process& process) {
    return std::ranges::any_of(process.scopes(),
                               [](const ScopeView& scope) { return scope.kind == ScopeKind::window && !scope.closed; });
}

// The connector alone does not see MPI_Finalize return. MPICH aborts in it over a live window, which has its own rule.
bool counts_as_finalized(const Process& process) {
    return process.finalized() || (process.entered_finalize() && (!process.sees_mpi || has_live_window(process)));
}

bool is_gone_early(const Process& process) {
    if (abort_of(process) != nullptr) return true;
    if (counts_as_finalized(process) || !(process.dead() || process.exited)) return false;
    return process.uses_mpi() || crashed(process) || (!ended_by_itself(process) && process.observed.signal != 0);
}

// The deaths of ranks are ordered on each host, and not between hosts. A container counts as a host.
class Deaths {
  public:
    explicit Deaths(const Job& job) {
        for (const Process& process : job.processes) {
            if (!process.is_rank || !process.dead()) continue;
            std::uint32_t& first = first_.try_emplace(process.machine(), UINT32_MAX).first->second;
            first = std::min(first, process.observed.death_order);
        }
        constexpr std::size_t most_fallen = 8;
        for (const Process& process : job.processes) {
            if (process.is_rank && came_first(process) && was_struck_down(process) && fallen.size() < most_fallen)
                fallen.push_back(&process);
        }
    }

    [[nodiscard]] bool came_first(const Process& process) const {
        return process.dead() && first_.at(process.machine()) == process.observed.death_order;
    }
    [[nodiscard]] bool span_hosts() const { return first_.size() > 1; }

    Processes fallen;  // struck down, each the first on its host

  private:
    std::map<Process::Machine, std::uint32_t> first_;
};

// Across a network, the error on which MPI gives up may be only the broken connection to a rank that had died.
bool lost_its_peer(const Evidence& evidence, const Deaths& deaths, const Process& process) {
    const auto waited_for = [&](const Process* peer) {
        if (peer->machine() == process.machine() && peer->observed.death_order >= process.observed.death_order)
            return false;
        return std::ranges::any_of(evidence.waits.of(process.rank), [&](const Wait& wait) {
            return std::ranges::any_of(wait.needs, [&](const Need& need) {
                return need.strength != Need::Strength::met && need.from->set.contains(peer->rank);
            });
        });
    };
    return gave_up(process) && std::ranges::any_of(deaths.fallen, waited_for);
}

// For a rank that is gone early. Nothing if it was swept along.
std::optional<Way> way_out(const Evidence& evidence, const Deaths& deaths, const Process& process) {
    if (abort_of(process) != nullptr) return Way::aborted;
    if (lost_its_peer(evidence, deaths, process)) return std::nullopt;
    if (crashed(process)) return Way::crashed;
    if (!process.uses_mpi() || evidence.job.ending == Ending::interrupted) return std::nullopt;
    if (!ended_by_itself(process))
        return deaths.came_first(process) && process.observed.died_alone ? std::optional(Way::killed) : std::nullopt;
    if (!is_in_call(process)) return Way::exited;
    // An MPI ends a rank that has lost its launcher, however long it has waited.
    if (process.stalled_ms() >= settled_ms || process.stage == Stage::committed) return std::nullopt;
    return deaths.came_first(process) || process.exited ? std::optional(Way::ended_in_call) : std::nullopt;
}

Leavers surest_leavers(const Evidence& evidence, const Deaths& deaths) {
    std::map<std::optional<Way>, Processes> by_way;
    for (const Process& process : evidence.job.processes) {
        if (process.is_rank && is_gone_early(process)) by_way[way_out(evidence, deaths, process)].push_back(&process);
    }
    for (const Way way : surest_first) {
        if (by_way.contains(way)) return {way, by_way[way]};
    }
    return {std::nullopt, by_way[std::nullopt]};
}

// The rank outside every call that others were waiting for, if there is just one.
const Process* only_missed_rank(const Evidence& evidence) {
    std::set<const Providers*> seen;
    const Process* missed = nullptr;
    for (const Wait& wait : evidence.waits.all) {
        // A long wait for a busy rank is a stall, whoever ended it.
        if (wait.activity->stalled_ms >= 2 * settled_ms) continue;
        for (const Need& need : wait.needs) {
            if (!seen.insert(need.from).second) continue;
            for (const Rank rank : need.from->ranks) {
                const Process* process = evidence.job.rank(rank);
                if (process == nullptr || !process->activities.empty()) continue;
                if (missed != nullptr && missed != process) return nullptr;
                missed = process;
            }
        }
    }
    return missed;
}

// Each host has a first death, and Hydra kills the other ranks too soon for the order to show.
bool order_is_unclear(const Deaths& deaths, const Leavers& leavers) {
    return !leavers.way || leavers.processes.size() > 1 || deaths.span_hosts();
}

bool may_have_died_first(const Deaths& deaths, const Leavers& leavers, const Process& process) {
    if (deaths.span_hosts())
        return deaths.came_first(process) &&
               (is_among(&process, leavers.processes) || is_among(&process, deaths.fallen));
    // Among ranks that were all dying at once, the order in which they finished is only the scheduler's. So it does
    // not matter for those that were swept along, and the killed ones are the first already.
    return is_among(&process, leavers.processes);
}

// A launcher that is told to stop passes the same polite signal to every rank.
bool was_asked_to_stop(const Leavers& leavers, const Process& process) {
    const int signal = process.observed.signal;
    const auto alike = [&](const Process* other) { return other->observed.signal == signal; };
    return is_polite(signal) && std::ranges::count_if(leavers.processes, alike) != 1;
}

// Where the order of deaths does not tell who was killed, what does is that the others were waiting for just one rank.
const Process* killed_while_awaited(const Evidence& evidence, const Deaths& deaths, const Leavers& leavers) {
    if (evidence.job.ending == Ending::lost || !order_is_unclear(deaths, leavers)) return nullptr;
    const Process* missed = only_missed_rank(evidence);
    if (missed == nullptr || !may_have_died_first(deaths, leavers, *missed)) return nullptr;
    return was_asked_to_stop(leavers, *missed) ? nullptr : missed;
}

// Ranks were killed on several hosts, and none was spared.
bool ended_everywhere(const Job& job, const Processes& killed) {
    const auto elsewhere = [&](const Process* process) { return process->machine() != killed.front()->machine(); };
    const auto lives = [](const Process& process) { return process.is_rank && !process.dead() && !process.exited; };
    return std::ranges::any_of(killed, elsewhere) && std::ranges::none_of(job.processes, lives);
}

}  // namespace

Leavers find_leavers(const Evidence& evidence) {
    const Deaths deaths(evidence.job);
    Leavers leavers = surest_leavers(evidence, deaths);
    const bool left_by_themselves = leavers.way && leavers.way != Way::killed;
    if (leavers.processes.empty() || left_by_themselves || evidence.job.ending == Ending::interrupted) return leavers;
    if (const Process* killed = killed_while_awaited(evidence, deaths, leavers)) return {Way::killed, {killed}};
    if (ended_everywhere(evidence.job, leavers.processes)) leavers.way.reset();
    return leavers;
}

}  // namespace rollcall::rules
