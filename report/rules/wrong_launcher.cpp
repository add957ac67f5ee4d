// The launcher and the MPI library belong together. If not, every process starts as rank 0 of 1.
#include "rules/groups.h"

namespace rollcall::rules {

Findings wrong_launcher(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    if (!job.all_singletons()) return {};
    Groups groups;
    for (const Process& process : job.processes) {
        if (process.is_rank && process.uses_mpi())
            groups.add(process.rank, "MPI_Init", "rank 0 of 1, as MPI sees it", job.site(process.init_path));
    }
    Finding finding{
        .kind = Kind::wrong_launcher,
        .summary = fmt::format("the launcher started {} processes, and each took itself for rank 0 of 1", job.size()),
        .advice =
            "The launcher is from another MPI than the program's library, so the processes never met, and each "
            "did the whole job. Use the mpiexec installed beside that library, or under Slurm the right "
            "`srun --mpi=`. `rollcall doctor` shows both. Do not trust files that they all wrote.",
        .groups = groups.finish(),
        .involved = RankSet::first(job.size()),
        .effect = Effect::derails};
    // A sweep of independent tasks is started in just this way.
    if (job.processes.front().plain_task) {
        finding.severity = Severity::warning;
        finding.advice =
            "srun started them without an MPI plugin, so they never met. If they are one job, add `--mpi=pmix` or "
            "`--mpi=pmi2`, and do not trust files that they all wrote. If they are meant to be independent, give "
            "rollcall `--ignore wrong-launcher`.";
    }
    return {finding};
}

}  // namespace rollcall::rules
