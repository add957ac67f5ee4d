// The bytes of windows: those that this rank offers, and those of other ranks that it has accessed. An origin does not
// know its target's size or displacement unit, so only the report can set the one against the other.
#pragma once

#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

// This rank's own part of a window, or the access of its own that reached farthest into one target's part.
struct WindowSpan {
    enum class Kind : std::uint8_t { unused, offered, reached };

    Kind kind = Kind::unused;
    std::uint8_t unused = 0;
    Call call = Call::none;
    PathIndex path = PathIndex::unknown;
    std::uint64_t window = 0;  // the scope's id
    std::int64_t target = 0;   // a position in its members
    std::int64_t unit = 0;     // offered: bytes to a step of displacement
    std::int64_t displacement = 0;
    std::int64_t first = 0;  // in bytes from the displacement
    std::int64_t end = 0;
    std::uint64_t serial = 0;
    std::uint64_t check = 0;  // tells a reader whether it caught the row in mid-change

    [[nodiscard]] std::uint64_t expected_check() const {
        return window + target + unit + displacement + first + end + serial;
    }
};
static_assert(sizeof(WindowSpan) == 72);

// Evenly spaced blocks of a target's window that one call accessed. Only a thorough run keeps these, the latest ones.
struct WindowAccess {
    AccessMode mode = AccessMode::unused;
    Concurrency concurrency = Concurrency::none;
    Call call = Call::none;
    PathIndex path = PathIndex::unknown;
    std::uint64_t window = 0;
    std::uint64_t serial = 0;
    std::uint64_t epoch = 0;  // `Concurrency` says what it counts
    // How many calls on the window had completed this rank's transfers at their targets, and how many at least here.
    std::uint32_t remote_round = 0;
    std::uint32_t local_round = 0;
    std::int32_t target = 0;  // of an exposure: the origin
    std::uint32_t blocks = 0;
    std::int64_t displacement = 0;
    std::int64_t first = 0;  // in bytes from the displacement
    std::int64_t length = 0;
    std::int64_t stride = 0;
    std::uint64_t element = 0;  // of an atomic access: the signature of its predefined type, or 0
    std::uint64_t check = 0;

    [[nodiscard]] std::uint64_t expected_check() const { return mix(window + serial + epoch, displacement + first); }
};
static_assert(sizeof(WindowAccess) == 96);

}  // namespace rollcall::format
