// Reads the latest calls of a process that may be making more, and gives each repeat a whole record.
#pragma once

#include <span>
#include <string>

#include "format/log.h"

namespace rollcall::load {

struct LatestCalls {
    std::string slots;     // records and their text, oldest first
    bool are_all = false;  // that the process has made
};

// `layout` is a copy of the live log's header whose sections have been checked.
LatestCalls latest_calls(std::span<const std::byte> live, const format::Header& layout, std::size_t most_slots);

}  // namespace rollcall::load
