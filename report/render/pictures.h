// The page's two pictures, as inline SVG.
#pragma once

#include "render/transcript.h"

namespace rollcall::render {

// A row for each cohort and a column for each call, around the first difference.
std::string calls_picture(const model::Job& job, const std::vector<Cohort>& cohorts, const Transcript& transcript);

// The wait-for graph between the cohorts.
std::string waits_picture(const std::vector<Cohort>& cohorts, const model::Report& report);

}  // namespace rollcall::render
