// The folder of runs: finds the latest run in it, and prunes the old ones.
#pragma once

#include "load/run_folder.h"

namespace rollcall::load {

// `path` is a run, or a folder of runs, whose latest is taken. Throws if it is neither.
RunFolder find_run(const fs::path& path);

// Marks a finished run, and removes all but the latest few clean runs beside it.
void close_run(const RunFolder& run, bool clean);

// Removes a finished run.
void remove_run(const RunFolder& run);

}  // namespace rollcall::load
