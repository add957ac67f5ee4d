// Turns the structs in one process's snapshot into the model's own types.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "format/log.h"
#include "model/paths.h"
#include "model/process.h"

namespace rollcall::load {

// `summary_bytes` are the snapshot up to its history. `read_rest` gives what follows, and is called only if that is
// needed.
model::Process read_process(const format::Header& header, std::string_view summary_bytes,
                            std::function<std::string()> read_rest, model::Paths& paths);

}  // namespace rollcall::load
