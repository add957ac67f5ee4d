// A fact that must outlive the ring.
#pragma once

#include "format/fields.h"
#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

struct Incident {
    IncidentKind kind = IncidentKind::unused;
    std::uint8_t recovered = 0;  // a file open: the same path, or the same file, has succeeded since
    Call call = Call::none;
    PathIndex path = PathIndex::unknown;
    PathIndex origin = PathIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::uint64_t serial = 0;
    std::uint64_t position = 0;
    std::int64_t value = 0;
    std::uint64_t subject = 0;  // a hash of the name of the file that was to be opened
    Text<480> text;
};
static_assert(sizeof(Incident) == 528);

}  // namespace rollcall::format
