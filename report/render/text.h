// The report for a terminal: the cause first, then where the ranks stand.
#pragma once

#include "model/report.h"

namespace rollcall::render {

std::string text(const model::Report& report, bool colour = false);

}  // namespace rollcall::render
