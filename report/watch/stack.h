// Where a thread of another process is now, in Python or in native code.
#pragma once

#include <string>

#include "format/log.h"

namespace rollcall::watch {

// A pause can cut a long read or write short. Without one, a thread that runs native code has no stack.
enum class Pause : std::uint8_t { never, if_running };

// In the form of the log's `stack` section. Empty if the kernel does not let us look.
std::string stack_of(const format::Header& process, const format::Thread& thread, Pause pause);

}  // namespace rollcall::watch
