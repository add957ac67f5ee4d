// Tells a failure that the program was looking for from one that it ignores, or treats like any other.
#pragma once

#include "common/caller.h"

namespace rollcall::netcdf {

// Whether the caller goes straight on to compare something with this very status, as in
// `if (nc_put_vara(...) == NC_ECANTEXTEND)`.
bool expects(Caller caller, int status);

}  // namespace rollcall::netcdf
