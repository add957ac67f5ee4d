// Says why the kernel does not let us look at a process, and the way out.
#pragma once

#include <sys/types.h>

#include <string>

namespace rollcall::attach {

// Whole sentences. They name no rank or pid of the job's, so that one serves for all its ranks.
std::string why_refused(pid_t pid);

// Whether even its variables and libraries are closed to us.
bool is_closed(pid_t pid);

}  // namespace rollcall::attach
