// How to get from a function's frame to its caller's, by the tables that every x86-64 binary has for exceptions.
#pragma once

#include <cstdint>

namespace rollcall {

// A frame's top is just above its return address.
struct FrameRule {
    enum class Top : std::uint8_t {
        unknown,
        outermost,  // it has no caller
        above_stack_pointer,
        above_frame_pointer,  // also any frame whose size varies
        saved,                // the function realigned the stack, and saved its top among its registers
    };
    enum class FramePointer : std::uint8_t { unchanged, saved, lost };

    Top top = Top::unknown;
    FramePointer frame_pointer = FramePointer::unchanged;  // the caller's
    std::int16_t frame_pointer_at = 0;                     // from the top
    std::int32_t distance = 0;                             // of the top, above the pointer
};

// The address must be in a module's code.
FrameRule frame_rule(std::uintptr_t return_address);

}  // namespace rollcall
