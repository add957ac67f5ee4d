// The findings as GitHub Actions' workflow commands, which put each on its line of a pull request.
#pragma once

#include "model/report.h"

namespace rollcall::render {

// Files under `workspace` are named relative to it.
std::string annotations(const model::Report& report, const std::string& workspace);

}  // namespace rollcall::render
