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

// Nearly every call is the program's own, from a native stack that has been seen before. Null for any other.
[[gnu::always_inline]] inline Memo* memo_of(Caller caller) {
    const Local& local = this_thread;
    if (!has_joined(local) || local.thread->depth != 0) [[unlikely]] {
        return nullptr;
    }
    const PathCache::Entry* known = local.paths->cache.find(caller);
    return known != nullptr ? known->stack.memo : nullptr;
}

}  // namespace rollcall::mpi
