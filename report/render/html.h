// The report as one page to attach to a bug report. It has no script and loads nothing.
#pragma once

#include "model/job.h"
#include "model/report.h"

namespace rollcall::render {

std::string html(const model::Run& run, const model::Report& report);

}  // namespace rollcall::render
