// The body of every wrapper of netCDF and PnetCDF.
#pragma once

#include "common/caller.h"
#include "process/arguments.h"

namespace rollcall::netcdf {

// Records the call if it is on a parallel file, and returns its status.
int dispatch(Call which, const char* symbol, Word* words, Caller caller);

}  // namespace rollcall::netcdf
