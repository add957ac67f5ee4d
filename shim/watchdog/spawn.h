// Starts the watchdog process so that the program cannot notice it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace rollcall::watchdog {

// The rollcall program that was installed with this library.
std::string installed_program();

// Runs the command in a session of its own, as nobody's child: no SIGCHLD, nothing for wait() to find, and no
// signal from the terminal or the launcher. Returns its pid, or -1 with errno set.
pid_t spawn_detached(const std::vector<std::string>& command, int bell);

}  // namespace rollcall::watchdog
