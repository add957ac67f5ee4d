// The watchdog: one process for each job on each host, started by the job's first rank there.
//
// It is a process, not a thread in the ranks, so that it outlives a killed rank, sees a stopped one, and adds no
// thread, signal or descriptor to the program.
#pragma once

#include <filesystem>
#include <string>

namespace rollcall::watch {

// Returns when the job's processes on this host have ended.
void run_watchdog(const std::filesystem::path& local_folder, const std::filesystem::path& run_folder,
                  const std::string& job);

}  // namespace rollcall::watch
