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
};

// `known` is what the thread's cache has for the caller, if that has been looked up.
Admission admit_slowly(Symbol& symbol, Caller caller, const PathCache::Entry* known) noexcept;

// Nearly every call is the program's own, from a stack that has been seen before.
[[gnu::always_inline]] inline Admission admit(Symbol& symbol, Caller caller) {
    const Local& local = this_thread;
    State* state = known_state.load(std::memory_order_acquire);
    const PathCache::Entry* known = nullptr;
    if (state != nullptr && has_joined(local) && &state->process == local.process) [[likely]] {
        known = local.paths->cache.find(caller);
        if (known != nullptr && known->stack.caller == Origin::program && !known->stack.has_python &&
            local.thread->depth == 0) [[likely]] {
            return {.state = state, .path = known->stack.path};
        }
    }
    return admit_slowly(symbol, caller, known);
}

}  // namespace rollcall::mpi
