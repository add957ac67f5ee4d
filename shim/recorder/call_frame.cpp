// Ends calls that never returned to their wrappers.
#include "recorder/call_frame.h"

#include <algorithm>

namespace rollcall {
namespace {

// Which of them have ended is not known.
void give_up_requests(const Held& held, const format::Record& wait) {
    const std::span awaited =
        format::table<std::uint64_t>(held->header, format::awaited).subspan(wait.extra - 1, wait.bytes);
    for (format::Handle& handle : held->handles.used()) {
        if (handle.kind != format::HandleKind::request || std::ranges::find(awaited, handle.request) == awaited.end())
            continue;
        handle.flags |= format::Handle::cancelled;
        if (format::Scope* scope = held->scopes.numbered(handle.scope)) scope->flags |= format::Scope::uncounted;
    }
}

}  // namespace

void CallFrame::abandon(Recorder& recorder, format::Thread& thread, std::uint8_t depth) {
    const Held held = recorder.hold();
    for (; thread.depth > depth; --thread.depth) {
        format::Record& left = thread.frames[thread.depth - 1].record;
        held->ring.mark_failed(left.serial);
        held->mistakes.mark_failed(left);
        // Whether its message was sent or taken is not known.
        format::Scope* scope = held->scopes.numbered(left.scope);
        if (scope != nullptr && (info(left.call).has(Arg::destination) || info(left.call).has(Arg::source))) {
            scope->flags |= format::Scope::uncounted;
        }
        if (info(left.call).has(Arg::requests) && left.extra != 0) give_up_requests(held, left);
        // A longjmp has spoilt the frame, so no repeat may take it for its own.
        left.serial = 0;
    }
    thread.polling = 0;
    format::publish(thread.progress, thread.progress + 1);
}

}  // namespace rollcall
