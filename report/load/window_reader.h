// Reads a process's lapses, and the sections about its windows.
#pragma once

#include <functional>

#include "load/sections.h"
#include "model/process.h"

namespace rollcall::load {

void read_windows_and_lapses(const Sections& summary, const std::function<model::PathId(format::PathIndex)>& path,
                             model::Process& process);

}  // namespace rollcall::load
