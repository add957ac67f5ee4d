// Reads the sections that say who wrote where.
#pragma once

#include <functional>

#include "load/sections.h"
#include "model/file_use.h"

namespace rollcall::load {

model::FileUse read_file_use(const format::Header& header, const Sections& summary,
                             const std::function<model::PathId(format::PathIndex)>& path);

}  // namespace rollcall::load
