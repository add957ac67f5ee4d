// A process's first calls in full: which requests each wait ended, and which message each wildcard found. The ring
// lacks those, since a repeated call has no time to note them.
#pragma once

#include "format/record.h"

namespace rollcall::format {

// A send, a receive, a probe or a collective. A start has a step for each request, which is the record of the call
// that made it. A wait has one for each request that it ended, whose `extra` is 1 + the place of that request's step.
struct OpeningStep {
    Record record;
    // Whose message a receive or a probe got, once it has ended. `cancelled_peer` if a request was cancelled or freed.
    std::int32_t found_source = no_peer;
    std::int32_t found_tag = 0;
};
static_assert(sizeof(OpeningStep) == 72);

}  // namespace rollcall::format
