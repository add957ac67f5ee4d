// The launcher and the MPI library belong together. If not, every process starts as rank 0 of 1.
#include "rules/groups.h"

namespace rollcall::rules {

Findings wrong_launcher(const Evidence& evidence) {
    const Job& job = evidence.job;
    if (!job.all_singletons()) return {};
    Groups groups;
    for (const Process& process : job.processes) {
        if (process.is_rank && process.uses_mpi())
            groups.add(process.rank, "MPI_Init", "rank 0 of 1, as MPI sees it",
                       job.site(process, process.header.init_site));
    }
    return {Finding{
        .kind = Kind::wrong_launcher,
        .summary = fmt::format("the launcher started {} processes, and each took itself for rank 0 of 1", job.size()),
        .advice = "The launcher is from another MPI than the program's library, so the processes never met, and each "
                  "did the whole job. Use the mpiexec "
                  "installed beside that library, or under Slurm the right `srun --mpi=`. `rollcall doctor` shows "
                  "both. Do not trust files that they all wrote.",
        .groups = groups.finish(),
        .involved = RankSet::first(job.size()),
        .derails = true}};
}

}  // namespace rollcall::rules
