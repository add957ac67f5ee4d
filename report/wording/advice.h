// The fix for a collective that only some ranks make, which depends on the call.
#pragma once

#include <string>

#include "model/entry.h"

namespace rollcall::wording {

// `from_python` brings in h5py's traps.
std::string advice_for_lone_call(const model::Entry& record, bool from_python);

}  // namespace rollcall::wording
