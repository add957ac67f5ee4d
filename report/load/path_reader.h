// Adds one process's call paths to the run's.
#pragma once

#include "load/sections.h"
#include "model/paths.h"

namespace rollcall::load {

// One of the log's strings.
std::string_view string_at(const Sections& summary, format::StringOffset offset);

// By the process's own index.
std::vector<model::PathId> read_paths(const format::Header& header, const Sections& summary, model::Paths& paths);

// Where the watchdog saw it. A path of one frame for each, innermost first.
std::vector<model::PathId> read_stack(const Sections& summary, model::Paths& paths);
// A whole path for each.
std::vector<model::PathId> read_late_stacks(const Sections& summary, model::Paths& paths);

}  // namespace rollcall::load
