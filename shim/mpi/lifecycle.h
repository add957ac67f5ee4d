// The wrappers of MPI's start and end, and what other libraries' wrappers need to know of those.
#pragma once

#include "mpi/state.h"
#include "mpi/symbol.h"

namespace rollcall::mpi {

int wrap_init(Symbol& symbol, Word* words, Caller caller);
int wrap_finalize(Symbol& symbol, Word* words, Caller caller);
int wrap_abort(Symbol& symbol, Word* words, Caller caller);

// For the connector, which may be loaded with no wrapper in front of MPI. Null if MPI is not running.
State* attach_to_running_mpi();

// Called inside MPI_Finalize, before any library has cleaned up.
inline constinit std::atomic<void (*)()> on_finalize = nullptr;

}  // namespace rollcall::mpi
