// The preloaded library's one way to speak.
#pragma once

#include <initializer_list>
#include <string_view>

namespace rollcall::watchdog {

// False if the program has closed descriptor 2 or put a file of its own there, which we must not write into.
bool standard_error_is_original();

// Prints one line. Only the job's first rank does, since every rank would say the same.
void say(std::initializer_list<std::string_view> parts) noexcept;

}  // namespace rollcall::watchdog
