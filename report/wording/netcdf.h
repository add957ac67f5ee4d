// Advice in netCDF's and PnetCDF's own terms.
#pragma once

#include <string>

#include "wording/describe.h"

namespace rollcall::wording {

// For a call of theirs that some ranks made and others did not.
std::string advice_for_lone_netcdf_call(Call call, bool from_python);
// For an independent transfer, inside which netCDF-4 made a collective call all the same.
std::string advice_for_hidden_collective(Call call);
// For a transfer that was collective on some ranks and independent on others.
std::string advice_for_unlike_access(const Context& context);

}  // namespace rollcall::wording
