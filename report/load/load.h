// Builds the model of a run from the snapshots in its folder.
#pragma once

#include "load/log_reader.h"
#include "load/run_folder.h"
#include "model/job.h"

namespace rollcall::load {

// A host that has not answered `awaited` is silent. With `only_job`, the run's other jobs are left out.
model::Run load_run(const RunFolder& folder, const RollCall& awaited,
                    std::optional<std::uint64_t> only_job = std::nullopt);

// Sorts processes into the run's jobs.
void add_jobs(model::Run& run, std::deque<model::Process> processes, const std::shared_ptr<model::Paths>& paths);

}  // namespace rollcall::load
