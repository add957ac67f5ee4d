// Holds a call against the rules that one rank can check alone, before MPI is given the chance to abort over it.
#pragma once

#include "mpi/admission.h"

namespace rollcall::mpi {

// For an admitted call, before it is entered, and without the lock. True if it has logged a mistake.
bool check_call(const Admission& admission, const Symbol& symbol, Word* words) noexcept;

}  // namespace rollcall::mpi
