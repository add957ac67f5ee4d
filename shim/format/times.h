// Where a rank's time has gone. The watchdog finds that out by sampling, so a call pays nothing for it.
#pragma once

#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

enum class Occupation : std::uint8_t {
    working,  // in its own code, or in a call that waits for no other rank
    waiting,  // in a call that other ranks must join or answer
    idle,     // between fruitless polls, or listening to any rank: neither late nor held up
};

// The time of one occupation at one line. The first rows stand for the lines that found no room.
struct TimeSpent {
    Occupation occupation = Occupation::working;
    Call call = Call::none;  // the outermost; none outside any call
    PathIndex path = PathIndex::unknown;
    // What it waited on, and for whom. Each is "none" unless it was the same every time.
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = no_peer;
    std::uint64_t samples = 0;
    std::uint64_t microseconds = 0;
};
static_assert(sizeof(TimeSpent) == 32);

}  // namespace rollcall::format
