// The calls that a thread is inside, and how long the watchdog has seen it there.
#pragma once

#include "format/fields.h"
#include "format/record.h"

namespace rollcall::format {

struct Frame {
    Record record;
    // The wrapper's frame on the stack, and the return address there. A longjmp out of the call soon overwrites that.
    std::uint64_t stack = 0;
    std::uint64_t return_address = 0;
    Text<176> subject;
};
static_assert(sizeof(Frame) == 256);

struct Thread {
    static constexpr std::size_t deepest = 4;
    // In the records of a thread for which the table has no room.
    static constexpr std::uint16_t unlisted = UINT16_MAX;

    std::uint64_t progress = 0;  // grows whenever a call is entered or left; a fruitless poll does not count
    std::uint64_t polls = 0;
    std::uint64_t python_state = 0;
    std::int32_t tid = 0;  // 0 once the thread has ended
    std::uint8_t depth = 0;
    std::uint8_t polling = 0;  // 1 + the index of the frame that keeps being polled, or 0
    std::uint16_t number = unlisted;
    // Its part of the `awaited` section.
    std::uint32_t first_awaited = 0;
    std::uint32_t most_awaited = 0;
    std::array<std::uint8_t, 24> unused{};
    std::array<Frame, deepest> frames{};

    // The watchdog writes the rest. It holds while `progress` equals `seen_progress`.
    std::uint64_t seen_progress = 0;
    std::uint64_t stalled_ms = 0;
    Text<176> activity;
};
static_assert(sizeof(Thread) == 1280);

}  // namespace rollcall::format
