// Decides whether an MPI call is recorded, and under which path.
#pragma once

#include "mpi/state.h"
#include "mpi/symbol.h"
#include "process/threads.h"

namespace rollcall::mpi {

struct Admission {
    State* state = nullptr;  // null if the call is to pass through
    format::PathIndex path = format::PathIndex::unknown;
    Call outer = Call::none;
    std::uint8_t depth = 0;
    std::uint8_t flags = 0;
    Memo* memo = nullptr;  // of its stack, unless it is made inside another call
};

Admission admit(Symbol& symbol, Caller caller) noexcept;

}  // namespace rollcall::mpi
