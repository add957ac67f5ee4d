// Where a thread of another process is now, in Python or in native code.
#pragma once

#include <string>

#include "format/log.h"

namespace rollcall::watch {

// In the form of the log's `stack` section. Empty if the kernel does not let us look.
std::string stack_of(const format::Header& process, const format::Thread& thread);

}  // namespace rollcall::watch
