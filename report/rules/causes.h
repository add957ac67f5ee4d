// What the rules about causes share: whether an event led straight to the trouble.
#pragma once

#include "rules/rules.h"

namespace rollcall::rules {

// The process's call of MPI_Abort, if it made one. `value` is the code.
const Incident* abort_of(const Process& process);

// It called MPI_Abort, or exited without MPI_Finalize.
bool walked_out(const Process& process);

// How many calls the program made after that one, besides closing things. Large if the ring no longer shows.
std::size_t calls_since(const Process& process, Serial serial);

// Completes a cause: its own groups first, then where the ranks that it left behind are. `ends_all` if it takes
// the whole job with it.
void add_consequences(const Evidence& evidence, const Symptoms& symptoms, const Groups& own, Finding& cause,
                      bool ends_all = false);

}  // namespace rollcall::rules
