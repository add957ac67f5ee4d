// What the rules about causes share: whether an event came before the trouble, and led straight to it.
#pragma once

#include "rules/groups.h"

namespace rollcall::rules {

// The serial of the call with which this process took part in a divergence, if it has.
std::optional<Serial> moment_of(const Job& job, const Process& process, const Finding& divergence);

// Whether the ranks had already diverged when this process made that call.
bool follows_divergence(const Job& job, const Process& process, Serial serial, const Findings& symptoms);

// The process's call of MPI_Abort, if it made one. `value` is the code.
const Incident* abort_of(const Process& process);

// It called MPI_Abort, or exited without MPI_Finalize.
bool walked_out(const Process& process);

// The first symptom that involves the rank.
const Finding* symptom_of(const Findings& symptoms, Rank rank);

// How many calls the program made after that one, besides closing things. Large if the ring no longer shows.
std::size_t calls_since(const Process& process, Serial serial);

// Completes a cause: its own groups first, then where the ranks that it left behind are.
void add_consequences(const Evidence& evidence, const Findings& symptoms, const Groups& own, Finding& cause);

}  // namespace rollcall::rules
