// The report for programs. Keys are only ever added.
#pragma once

#include "model/report.h"

namespace rollcall::render {

std::string json(const model::Report& report);

}  // namespace rollcall::render
