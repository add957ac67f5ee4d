// The wrapper of the calls that synchronise pairs of ranks on a window, and what other wrappers say of windows.
#pragma once

#include "mpi/recorded.h"

namespace rollcall::mpi {

int wrap_window_sync(Symbol& symbol, Word* words, Caller caller);

// The call has made a window.
void note_window(const Recorded& call, Word handle);
// These two calls have been entered.
void note_fence(const Held& held, State& state, const format::Scope& window, const format::Record& fence) noexcept;
void note_free(const Held& held, State& state, const format::Scope& window, const format::Record& free) noexcept;

// Forgets a window's locks and epochs.
void drop_epochs(const Held& held, State& state, const format::Scope& window);

}  // namespace rollcall::mpi
