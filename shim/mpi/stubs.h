// Serial stand-ins for MPI, such as MUMPS's libmpiseq. One process may hold some of these beside a real MPI, each
// with its own callers. Our exports come before them all, so we have to choose as the loader would have.
#pragma once

#include "common/caller.h"

namespace rollcall::mpi {

// Null unless the caller's reference to this name would have been bound to a stub.
void* stub_function(const char* name, Caller caller) noexcept;

}  // namespace rollcall::mpi
