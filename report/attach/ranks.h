// Finds a job's ranks among this host's processes, by the variables that launchers give them.
#pragma once

#include "attach/processes.h"
#include "attach/samples.h"

namespace rollcall::attach {

// Those that the process has launched, of any job. Failing that, those of the job that it is a rank of. Failing that,
// the process itself or one of its descendants, if it uses MPI or HDF5 without a launcher.
std::vector<SeenRank> ranks_around(const Processes& processes, pid_t pid);

// For a task of a Slurm job: the job's ranks on its node, in any step if `step` is empty.
std::vector<SeenRank> ranks_in_slurm_job(const Processes& processes, const std::string& job, const std::string& step);

}  // namespace rollcall::attach
