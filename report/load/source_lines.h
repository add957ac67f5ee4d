// Turns a place in the code into files and lines.
#pragma once

#include "load/kept_lines.h"

namespace rollcall::load {

// What `kept` has is not looked up again. A script that was written after `began` is not the one that ran, so it gives
// no text.
model::Paths::Resolver source_line_resolver(KeptLines kept = {}, fs::file_time_type began = fs::file_time_type::max());

}  // namespace rollcall::load
