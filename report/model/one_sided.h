// What a process's log says of its one-sided calls, and of the rules that it saw its own calls break.
#pragma once

#include <vector>

#include "model/sites.h"
#include "model/vocabulary.h"

namespace rollcall::model {

using format::AccessMode;
using format::Concurrency;
using format::LapseKind;

// `LapseKind` says what the other call and the sizes are for each kind.
struct Lapse {
    LapseKind kind = LapseKind::unused;
    Call call = Call::none;
    PathId path = PathId::unknown;
    Call other_call = Call::none;
    PathId other_path = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;
    std::int32_t peer = format::no_peer;
    Serial serial = 0;
    std::int64_t bytes = 0;
    std::int64_t other_bytes = 0;
};

// The process's own part of a window.
struct WindowPart {
    std::uint64_t window = 0;  // the scope's id
    std::int32_t position = 0;
    std::int64_t size = 0;
    std::int64_t unit = 1;  // bytes to a step of displacement
    Call call = Call::none;
    PathId path = PathId::unknown;
};

// The access that reached farthest into one target's part.
struct Reach {
    std::uint64_t window = 0;
    std::int32_t target = 0;
    std::int64_t displacement = 0;
    std::int64_t first = 0;  // in bytes from the displacement
    std::int64_t end = 0;
    Call call = Call::none;
    PathId path = PathId::unknown;
    Serial serial = 0;
};

// Evenly spaced blocks of a target's part that one call accessed.
struct WindowAccess {
    AccessMode mode = AccessMode::unused;
    Concurrency concurrency = Concurrency::none;
    Call call = Call::none;
    PathId path = PathId::unknown;
    std::uint64_t window = 0;
    Serial serial = 0;
    std::uint64_t epoch = 0;  // `Concurrency` says what it counts
    // How many calls on the window had completed the origin's transfers at their targets, and how many at the origin.
    std::uint32_t remote_round = 0;
    std::uint32_t local_round = 0;
    std::int32_t target = 0;  // of an exposure: the origin
    std::uint32_t blocks = 0;
    std::int64_t displacement = 0;
    std::int64_t first = 0;  // in bytes from the displacement
    std::int64_t length = 0;
    std::int64_t stride = 0;
    std::uint64_t element = 0;  // of an atomic access: the signature of its predefined type, or 0
};

struct OneSided {
    std::vector<WindowPart> parts;
    std::vector<Reach> reaches;
    std::vector<WindowAccess> accesses;  // in a thorough run, the latest
};

}  // namespace rollcall::model
