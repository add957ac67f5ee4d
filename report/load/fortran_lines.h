// Finds the line of a Fortran `call` from the routine that it calls.
//
// gfortran 12 and 13 give no line to a call with an intent(out) argument, as nearly all of MPI's and HDF5's are. The
// debugging information then shows the line of some other statement, often the procedure's first.
#pragma once

#include <elfutils/libdwfl.h>

#include <string>

#include "load/machine_code.h"

namespace rollcall::load {

// `line` is the one on record, and stays unless the code and the source in `file` together show another.
int line_of_fortran_call(Dwfl_Module* module, const Code& code, Dwarf_Die& unit, Dwarf_Addr bias,
                         Dwarf_Addr return_address, const std::string& file, int line);

}  // namespace rollcall::load
