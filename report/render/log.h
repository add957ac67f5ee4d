// The calls of one rank, or of several side by side, for a terminal.
#pragma once

#include "render/cohorts.h"

namespace rollcall::render {

struct LogStyle {
    bool all = false;
    bool colour = false;
    std::size_t columns = 0;  // of the terminal; 0 for no limit
};

std::string log(const model::Job& job, const std::vector<Cohort>& cohorts, const LogStyle& style);

}  // namespace rollcall::render
