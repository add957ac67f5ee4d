// Holds each argument of a call against what the standard allows for it.
#pragma once

#include "mpi/state.h"

namespace rollcall::mpi {

// The surest mistake, and among equals the first. Its fault is `none` if there is none. `scope` is what the call is
// made on, if that is tracked. The lock is given up while MPI is asked about a handle.
format::Mistake check_arguments(Held& held, State& state, const AnyArguments& call, const format::Scope* scope,
                                bool large_counts);

}  // namespace rollcall::mpi
