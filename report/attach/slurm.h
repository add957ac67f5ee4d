// Reaches the nodes of a Slurm job, through a short step beside the job's own.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>

#include "attach/samples.h"

namespace rollcall::attach {

struct SlurmStep {
    std::string job;   // as squeue takes it: 4711, 4711_3 or 4711+1
    std::string step;  // empty for all

    // Throws std::invalid_argument unless the text is JOB or JOB.STEP.
    static SlurmStep parse(const std::string& text);
};

// The step that this srun, on this host, has launched.
std::optional<SlurmStep> step_of_srun(pid_t srun);

struct NodesAnswer {
    std::vector<HostSamples> hosts;
    std::string trouble;  // if some node did not answer
};

// Runs `rollcall attach-node JOB STEP WORDS...` on each node. Throws if the job is not running, or no node answers.
NodesAnswer ask_nodes(const SlurmStep& wanted, const std::vector<std::string>& words,
                      std::chrono::milliseconds duration);

// What that command prints.
std::string answer_of_node(const HostSamples& samples);

}  // namespace rollcall::attach
