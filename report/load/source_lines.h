// Turns a return address in a module into the user's file and line.
#pragma once

#include "model/paths.h"

namespace rollcall::load {

model::Paths::Resolver source_line_resolver();

}  // namespace rollcall::load
