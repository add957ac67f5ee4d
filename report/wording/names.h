// Names that both a finding's summary and its rows use.
#pragma once

#include <string>

namespace rollcall::wording {

// "SIGSEGV", or "a signal" for 0.
std::string signal_name(int signal);

// What closed a file that the script did not.
inline std::string closer_name(bool at_shutdown) { return at_shutdown ? "Python's shutdown" : "the garbage collector"; }

}  // namespace rollcall::wording
