// Keeps what a netCDF call's status says: that its work was not done, or that an earlier attempt has been made good.
#pragma once

#include "netcdf/describe.h"
#include "recorder/recorder.h"

namespace rollcall::netcdf {

// `file` is null for an open. `message` is the library's own.
void note_failure(const Held& held, const format::Record& call, const Description& description, File* file,
                  NetcdfStatus status, std::string_view message);
void note_success(const Held& held, const format::Record& call, const Description& description, const File& file);

}  // namespace rollcall::netcdf
