// The roll call of a job that is running now, whether or not it was started under rollcall.
#pragma once

#include <filesystem>
#include <variant>

#include "attach/slurm.h"
#include "model/report.h"

namespace rollcall::attach {

struct Request {
    std::variant<std::monostate, pid_t, SlurmStep> target;
    std::chrono::milliseconds duration{1500};
    bool stacks_only = false;  // even if the job has logs
};

// The report from the ranks' stacks or, if they have logs, the folder of their run. Throws if no rank can be seen.
std::variant<model::Report, std::filesystem::path> attach(const Request& request);

// `rollcall attach-node`, which srun starts on each node. Returns what to print.
std::string serve_node(const std::vector<std::string>& words);

}  // namespace rollcall::attach
