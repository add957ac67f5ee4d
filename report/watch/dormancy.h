// Whether the threads that are outside MPI can ever run again, which a proof of deadlock must rule out.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>

namespace rollcall::watch {

// Python runs its signal handlers on the main thread, and not until that returns from its call.
enum class Handlers : std::uint8_t { run_at_once, held_by_python };

// True only if the kernel shows that, at one moment, every thread outside `except` slept on something that only
// another thread of the process can end.
bool others_dormant(pid_t pid, std::span<const pid_t> except, Handlers handlers);

}  // namespace rollcall::watch
