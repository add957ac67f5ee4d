// The launcher and the MPI library belong together. If not, every process starts as rank 0 of 1.
#include "rules/rules.h"

namespace rollcall::rules {

Findings wrong_launcher(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    if (!job.all_singletons()) return {};
    Groups groups;
    for (const Process& process : job.processes) {
        if (process.is_rank && process.uses_mpi()) groups.add(process.rank, row::singleton(job, process));
    }
    // A sweep of independent tasks is started in just this way.
    const bool plain_tasks = job.processes.front().plain_task;
    return {{.kind = Kind::wrong_launcher,
             .severity = plain_tasks ? Severity::warning : Severity::error,
             .facts = facts::WrongLauncher{plain_tasks},
             .groups = groups.finish(),
             .involved = RankSet::first(job.size()),
             .effect = Effect::derails}};
}

}  // namespace rollcall::rules
