// Tells from a stack which MPI and HDF5 calls a thread is inside.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "watch/unwind.h"

namespace rollcall::attach {

// For a stack that is in the MPI library, by a way that left no name.
inline constexpr std::string_view unnamed_call = "an MPI call";

struct CallOnStack {
    std::string name;    // as C spells it
    std::size_t caller;  // the index of the frame that made it
};

// Outermost first, and without those that a library makes to itself. `frames` are innermost first, and the first
// `inner` of them are searched.
std::vector<CallOnStack> calls_on(std::span<const watch::NativeFrame> frames, std::size_t inner);

// Whether the call only asks if something has happened.
bool is_polling_call(std::string_view name);

}  // namespace rollcall::attach
