// Every rank stays until MPI_Finalize.
#include <ranges>

#include "rules/causes.h"
#include "rules/leavers.h"

namespace rollcall::rules {
namespace {

// The program's last two calls that returned, the latest first.
std::vector<const Entry*> last_completed_calls(const Process& process) {
    const Incident* abort = abort_of(process);
    std::vector<const Entry*> calls;
    for (const Entry& entry : process.history().ring | std::views::reverse) {
        const bool after_abort = abort != nullptr && entry.serial >= abort->serial;
        if (entry.depth == 0 && entry.result != Result::not_returned && !after_abort) calls.push_back(&entry);
        if (calls.size() == 2) break;
    }
    return calls;
}

// How the ranks went, and their last calls.
struct LeaversRows {
    LeaversRows(const Job& job, const Leavers& leavers) {
        // Every rank's history would be too much to read when many went the same way.
        constexpr std::size_t most_histories = 8;
        for (const Process* process : leavers.processes) {
            const bool in_full = leavers.processes.size() <= most_histories || process == leavers.processes.front();
            const Incident* abort = abort_of(*process);
            ways.add(process->rank, abort != nullptr ? row::aborted(job, *abort)
                                                     : row::ended(job, *process, in_full && job.size() > 1));
            if (!in_full) continue;
            const std::vector<const Entry*> calls = last_completed_calls(*process);
            if (!calls.empty()) last.add(process->rank, row::last_call(job, *calls[0]));
            if (calls.size() > 1) before_last.add(process->rank, row::call_before_last(job, *calls[1]));
        }
    }

    Groups ways;
    Groups last;
    Groups before_last;
};

bool left_after_fault(const Evidence& evidence, const Symptoms& symptoms, const Process& process) {
    const Incident* abort = abort_of(process);
    return evidence.waits.deadlocked(process.rank) ||
           symptoms.began_by(process, abort != nullptr ? abort->serial : process.calls) ||
           symptoms.reached_hdf5_of(process);
}

}  // namespace

// Under ULFM a rank may die, as long as some other goes on.
Findings survived_deaths(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Groups dead;
    bool goes_on = false;
    for (const Process& process : job.processes) {
        if (!process.is_rank) continue;
        if (!process.fault_tolerant || abort_of(process) != nullptr) return {};
        const bool is_lost = !process.finalized() && (process.dead() || process.exited);
        if (is_lost) dead.add(process.rank, row::ended(job, process, false));
        goes_on = goes_on || !is_lost;
    }
    if (dead.empty() || !goes_on) return {};
    return {{Kind::rank_died, Severity::note, facts::SurvivedDeath{dead.ranks()}, dead.finish()}};
}

Findings departures(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    const Leavers leavers = find_leavers(evidence);
    if (!leavers.way) {
        if (leavers.processes.empty() && !is_one_of(job.ending, {Ending::interrupted, Ending::lost})) return {};
        return {{Kind::ended_from_outside, Severity::note, facts::EndedFromOutside{}}};
    }

    const Process& first = *leavers.processes.front();
    const Incident* abort = abort_of(first);
    const LeaversRows rows(job, leavers);
    const facts::Departure departure{
        .way = *leavers.way,
        .ranks = rows.ways.ranks(),
        .uses_mpi = first.uses_mpi(),
        .inside = first.activities.empty() ? Call::none : first.activities.front().outermost().programs_call(),
        .signal = first.observed.signal,
        .abort_code = abort != nullptr ? abort->value : 0,
        .after_fault = left_after_fault(evidence, symptoms, first)};
    Finding finding{.kind = departure.way == facts::Departure::Way::exited ? Kind::missing_finalize : Kind::rank_died,
                    .facts = departure,
                    .hopeless = true};
    add_consequences(evidence, symptoms, rows.ways, finding, true);
    if (departure.after_fault) {
        finding.severity = Severity::note;
        finding.effect = Effect::none;
        finding.groups = rows.ways.finish();
        return {finding};
    }
    std::vector<Group> history = rows.last.finish();
    append(history, rows.before_last);
    finding.groups.insert(finding.groups.begin() + std::ssize(rows.ways.finish()), history.begin(), history.end());
    return {finding};
}

}  // namespace rollcall::rules
