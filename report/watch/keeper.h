// Keeps a host's watchdog going when it is stopped, is killed or crashes.
#pragma once

#include <functional>

#include "load/run_folder.h"

namespace rollcall::watch {

// Runs `watchdog` in a child process, and returns in both when that has finished. The watchdog's state is in the live
// logs, so a new one carries on where a killed one left off.
void keep(const std::filesystem::path& local_folder, const std::function<void()>& watchdog);

// Starts each of the run's watchdogs on this host again, if it was killed together with its keeper.
void revive_watchdogs(const load::RunFolder& folder);

}  // namespace rollcall::watch
