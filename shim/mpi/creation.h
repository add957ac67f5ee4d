// The wrappers of the calls that make and free communicators, files and windows, and that free datatypes.
#pragma once

#include "mpi/symbol.h"

namespace rollcall::mpi {

int wrap_creation(Symbol& symbol, Word* words, Caller caller);
int wrap_creation_from_group(Symbol& symbol, Word* words, Caller caller);
int wrap_close(Symbol& symbol, Word* words, Caller caller);

}  // namespace rollcall::mpi
