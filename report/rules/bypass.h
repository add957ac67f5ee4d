// The finding for a line that some ranks ran and their partners passed by.
#pragma once

#include "model/slips.h"
#include "rules/rules.h"

namespace rollcall::rules {

// `sequel` is the finding that it led to.
Finding finding_for(const Job& job, Kind kind, const Slip& slip, const Finding& sequel);

}  // namespace rollcall::rules
