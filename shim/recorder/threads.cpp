// A thread's room stays with its place in the table, for the next thread that comes.
#include "recorder/threads.h"

#include <algorithm>
#include <bit>

namespace rollcall {

format::Thread* Threads::add(std::int32_t tid) {
    format::Thread* thread = pool_.take();
    if (thread == nullptr) return nullptr;
    thread->number = static_cast<std::uint16_t>(pool_.index(*thread));
    thread->tid = tid;
    return thread;
}

void Threads::remove(format::Thread& thread) {
    thread.tid = 0;
    thread.depth = 0;
    thread.polling = 0;
    thread.python_state = 0;
    format::publish(thread.progress, thread.progress + 1);
    pool_.give_back(thread);
}

bool Threads::widen(format::Thread& thread, std::size_t count) {
    constexpr std::size_t least = 8;
    format::Extent& extent = header_.sections[format::awaited];
    const bool is_last = thread.first_awaited + thread.most_awaited == extent.used;
    const std::uint64_t first = is_last ? thread.first_awaited : extent.used;
    const std::size_t room = std::bit_ceil(std::max(count, least));
    if (thread.number == format::Thread::unlisted || first + room > extent.capacity) return false;
    thread.first_awaited = static_cast<std::uint32_t>(first);
    thread.most_awaited = static_cast<std::uint32_t>(room);
    format::publish(extent.used, first + room);
    return true;
}

bool Threads::another_awaits(const format::Thread& self, std::uint64_t request) const {
    // Whatever a wait could not list, it may be for.
    const auto awaits = [&](const format::Frame& frame) {
        const format::Record& call = frame.record;
        if (!info(call.call).has(Arg::requests) || call.bytes == 0) return false;
        return call.extra == 0 || std::ranges::count(std::span(awaited_ + call.extra - 1, call.bytes), request) > 0;
    };
    const std::uint32_t other_unlisted = header_.unlisted_threads - (self.number == format::Thread::unlisted ? 1 : 0);
    return other_unlisted > 0 || std::ranges::any_of(all(), [&](const format::Thread& thread) {
               return &thread != &self && std::ranges::any_of(std::span(thread.frames).first(thread.depth), awaits);
           });
}

}  // namespace rollcall
