// The calls that make, commit and free datatypes, operations and groups.
#pragma once

#include "mpi/symbol.h"

namespace rollcall::mpi {

int wrap_object_call(Symbol& symbol, Word* words, Caller caller);

}  // namespace rollcall::mpi
