// Something that was begun and not yet ended: a request, a lock, an epoch or an access list.
#pragma once

#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

struct Handle {
    enum Flag : std::uint8_t { active = 1, persistent = 2, cancelled = 4, seen_complete = 8 };

    HandleKind kind = HandleKind::unused;
    std::uint8_t flags = 0;
    Call call = Call::none;
    PathIndex path = PathIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    PathIndex overwritten_at = PathIndex::unknown;  // in a thorough run: where a new request was stored over this one
    std::int32_t destination = no_peer;
    std::int32_t send_tag = 0;  // a lock's mode
    std::int32_t source = no_peer;
    std::int32_t receive_tag = 0;
    std::uint64_t position = 0;
    std::uint64_t starts = 0;
    std::uint64_t request = 0;  // MPI's handle, by which the `awaited` section names it
};
static_assert(sizeof(Handle) == 56);

}  // namespace rollcall::format
