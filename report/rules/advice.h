// The fix for a collective that only some ranks make, which depends on the call.
#pragma once

#include <string>

#include "model/process.h"

namespace rollcall::rules {

// Whether the call is the start of opening a file on a communicator.
bool opens_parallel_file(const model::Entry& record);

// `from_python` brings in h5py's traps.
std::string advice_for_lone_call(const model::Entry& record, bool from_python);

}  // namespace rollcall::rules
