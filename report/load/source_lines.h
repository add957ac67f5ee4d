// Turns a place in the code into files and lines.
#pragma once

#include "model/paths.h"

namespace rollcall::load {

model::Paths::Resolver source_line_resolver();

}  // namespace rollcall::load
