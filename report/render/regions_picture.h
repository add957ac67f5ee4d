// The picture of who wrote where, as inline SVG.
#pragma once

#include <string>

#include "model/report.h"

namespace rollcall::render {

// Empty unless the finding is an overlap.
std::string regions_picture(const model::Finding& finding);

}  // namespace rollcall::render
