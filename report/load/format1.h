// Logs of format 1.
#pragma once

#include <string>
#include <string_view>

namespace rollcall::load {

struct Upgraded {
    std::string file;    // in the present format
    std::string damage;  // why not all of it is there
};

// `file` is a whole host's snapshot file.
Upgraded upgrade_format1(std::string_view file);

}  // namespace rollcall::load
