// Finds an exchange of messages that some ranks entered and a partner of theirs passed by.
//
// An exchange is the innermost call of the user's under which a rank both sends and receives, such as a halo update
// or a library's matrix product. Its partners must make that same call.
#pragma once

#include "model/slips.h"
#include "model/waits.h"

namespace rollcall::model {

// Only among ranks that are deadlocked.
std::optional<Slip> find_bypass(const Job& job, const Waits& waits);

}  // namespace rollcall::model
