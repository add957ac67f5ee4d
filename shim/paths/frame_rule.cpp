// Asks libgcc, which is linked in, for the rule alone. Its own unwinder would also follow the rule, and would crash on
// a stack that the tables describe wrongly.
#include "paths/frame_rule.h"

#include <array>

namespace rollcall {

// libgcc has exported both functions, with these structures, since GCC 3. No header declares them.
extern "C" {
struct LibgccFrameState {
    static constexpr std::size_t registers = 18;

    void* cfa;
    void* exception;
    long cfa_offset;
    long arguments_size;
    std::array<long, registers> offsets;
    unsigned short cfa_register;
    unsigned short return_address_register;
    std::array<char, registers> how_saved;
};
struct LibgccBases {
    void* text;
    void* data;
    void* function;
};
// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
LibgccFrameState* __frame_state_for(void* address, LibgccFrameState* state);
const void* _Unwind_Find_FDE(void* address, LibgccBases* bases);
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp, readability-identifier-naming)
}

FrameRule frame_rule(std::uintptr_t return_address) {
    enum Register : std::uint8_t { rbp = 6, rsp = 7, rip = 16 };
    enum HowSaved : std::uint8_t { not_saved, at_offset };
    using enum FrameRule::Top;

    // After a call that never returns, the next address may be another function's.
    void* in_call = reinterpret_cast<void*>(return_address - 1);
    LibgccBases bases{};
    if (_Unwind_Find_FDE(in_call, &bases) == nullptr) return {};
    LibgccFrameState state{};
    // It refuses a top that is given as an expression.
    if (__frame_state_for(in_call, &state) == nullptr) return {.top = saved};
    if (state.how_saved[rip] != at_offset) return {.top = outermost};
    if (state.offsets[rip] != -8 || (state.cfa_register != rsp && state.cfa_register != rbp)) return {};

    FrameRule rule{.top = state.cfa_register == rsp ? above_stack_pointer : above_frame_pointer,
                   .frame_pointer_at = static_cast<std::int16_t>(state.offsets[rbp]),
                   .distance = static_cast<std::int32_t>(state.cfa_offset)};
    if (rule.distance != state.cfa_offset) return {};
    if (state.how_saved[rbp] != not_saved) {
        const bool found = state.how_saved[rbp] == at_offset && rule.frame_pointer_at == state.offsets[rbp];
        rule.frame_pointer = found ? FrameRule::FramePointer::saved : FrameRule::FramePointer::lost;
    }
    return rule;
}

}  // namespace rollcall
