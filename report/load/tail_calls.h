// Finds the functions that left no frame, because their last statement was a call and the compiler made it a jump.
#pragma once

#include <elfutils/libdwfl.h>

#include <string_view>
#include <vector>

namespace rollcall::load {

// The addresses after the jumps that lead from the call before `return_address` to `next_symbol`, or if that is empty
// to MPI or HDF5. Empty unless the debug information shows exactly one way.
std::vector<Dwarf_Addr> tail_calls_after(Dwfl_Module* module, Dwarf_Addr return_address, std::string_view next_symbol);

}  // namespace rollcall::load
