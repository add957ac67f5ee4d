// Where a wrapper was called from.
#pragma once

#include <cstdint>

namespace rollcall {

// The frame of the function that the program or a library called. On x86-64 it starts with the caller's frame pointer
// and the return address, so this one word is all that a walk up the stack needs.
struct Caller {
    const std::uintptr_t* frame;

    [[nodiscard]] std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(frame); }
    [[nodiscard]] std::uintptr_t return_address() const { return frame[1]; }
};

// Asking for the frame makes the compiler lay it out in that way, at any level of optimisation.
#define ROLLCALL_CALLER \
    ::rollcall::Caller { static_cast<const std::uintptr_t*>(__builtin_frame_address(0)) }

}  // namespace rollcall
