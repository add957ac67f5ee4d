// The variables that users may set.
#pragma once

#include <array>

namespace rollcall::cli {

struct Variable {
    const char* name;
    const char* meaning;
};

inline constexpr std::array variables{
    Variable{"ROLLCALL_TIMEOUT", "As --timeout."},
    Variable{"ROLLCALL_ON_HANG", "As --on-hang."},
    Variable{"ROLLCALL_DIR", "As --dir. Every host must see this folder."},
    Variable{"ROLLCALL_IGNORE", "As --ignore, several between commas."},
    Variable{"ROLLCALL_QUIET", "1 for --quiet."},
    Variable{"ROLLCALL_ONLY_FAULTS", "1 to have a healthy job print nothing and leave no logs."},
    Variable{"ROLLCALL_THOROUGH", "1 for --thorough."},
    Variable{"ROLLCALL_VOL", "1 for --vol."},
    Variable{"ROLLCALL_MEMORY", "The most memory for each process's log, from 2M to 1G (default 8M)."},
    Variable{"ROLLCALL_LOCAL_DIR", "Where each host keeps the live logs (default /dev/shm, or /tmp if that is small)."},
    Variable{"ROLLCALL_LIBRARIES",
             "Parts of paths, between colons. Code there counts as a library's, so its caller's line is reported."},
};

}  // namespace rollcall::cli
