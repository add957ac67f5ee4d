// A call that broke a rule about epochs, buffers or requests, in a way that its own process could see.
#pragma once

#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

// `LapseKind` says what the other call and the sizes are for each kind.
struct Lapse {
    LapseKind kind = LapseKind::unused;
    std::uint8_t unused = 0;
    Call call = Call::none;
    PathIndex path = PathIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = no_peer;
    std::uint64_t serial = 0;
    Call other_call = Call::none;
    std::uint16_t padding = 0;
    PathIndex other_path = PathIndex::unknown;
    std::int64_t bytes = 0;
    std::int64_t other_bytes = 0;
};
static_assert(sizeof(Lapse) == 48);

}  // namespace rollcall::format
