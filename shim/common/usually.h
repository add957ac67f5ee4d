// Tells the compiler which way one comparison goes.
#pragma once

namespace rollcall {

// GCC takes each equality in a chain for false, even under [[likely]], and scatters the code that confirms a repeat.
[[gnu::always_inline]] inline bool usually(bool holds) { return __builtin_expect_with_probability(holds, true, 0.999); }

}  // namespace rollcall
