// `rollcall run`: runs a command with rollcall loaded, and reports when it ends.
#pragma once

#include <filesystem>

#include "launch/environment.h"
#include "model/report.h"
#include "watch/settings.h"

namespace rollcall::launch {

struct RunRequest {
    std::vector<std::string> command;
    std::filesystem::path folder;  // of runs
    bool with_connector = false;
    watch::Settings settings;
};

struct RunResult {
    int status = 0;                       // the command's, as a shell gives it; 124 if it was ended as hung
    std::optional<model::Report> report;  // nothing if it could not be started, or no folder could be written
};

// The settings reach the watchdogs through this process's environment, which the caller has set.
RunResult run(RunRequest request);

}  // namespace rollcall::launch
