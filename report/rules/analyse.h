// Applies every rule to a run.
#pragma once

#include <string>
#include <vector>

#include "model/job.h"
#include "model/report.h"

namespace rollcall::rules {

// `--ignore KIND[:FILE-GLOB]`
struct Ignored {
    model::Kind kind;
    std::string glob;  // empty for every file
};

model::Report analyse(const model::Run& run, const std::vector<Ignored>& ignored = {});

}  // namespace rollcall::rules
