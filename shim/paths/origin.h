// Whose code a module holds, where that changes what is recorded.
#pragma once

#include <cstdint>

#include "loader/modules.h"

namespace rollcall {

// Paths have only the program's frames. Which of those are the user's own is for the report to say.
enum class Origin : std::uint8_t { program, mpi, hdf5, interpreter, rollcall };

// A library is known by what it exports, since sites give them all kinds of names.
Origin origin_of(const Module& module);

}  // namespace rollcall
