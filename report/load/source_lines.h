// Turns a return address in a module into the user's file and line.
#pragma once

#include "model/sites.h"

namespace rollcall::load {

model::Sites::Resolver source_line_resolver();

}  // namespace rollcall::load
