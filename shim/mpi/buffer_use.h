// Works out from a call's arguments which memory it reads and which it writes.
#pragma once

#include "mpi/state.h"

namespace rollcall::mpi {

// Adds only buffers that are significant on this rank. It leaves out those of neighbourhood collectives, of
// collectives on intercommunicators, and of partitioned messages. `large`: the counts have 64 bits.
void add_buffers(Held& held, State& state, const AnyArguments& call, bool large, BufferUse& use);

}  // namespace rollcall::mpi
