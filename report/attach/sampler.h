// Looks at this host's ranks several times.
#pragma once

#include <chrono>

#include "attach/samples.h"

namespace rollcall::attach {

// Fills in the ranks' sightings, or why there are none, and the places that those refer to.
void take_samples(HostSamples& host, std::chrono::milliseconds duration);

}  // namespace rollcall::attach
