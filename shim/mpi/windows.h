// The wrapper of the calls that synchronise pairs of ranks on a window.
#pragma once

#include "mpi/state.h"
#include "mpi/symbol.h"

namespace rollcall::mpi {

int wrap_window_sync(Symbol& symbol, Word* words, Caller caller);

// Forgets a window's locks and epochs.
void drop_epochs(const Held& held, State& state, const format::Scope& window);

}  // namespace rollcall::mpi
