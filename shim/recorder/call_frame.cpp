// Ends calls that never returned to their wrappers.
#include "recorder/call_frame.h"

namespace rollcall {

void CallFrame::abandon(Recorder& recorder, format::Thread& thread, std::uint8_t depth) {
    const Held held = recorder.hold();
    for (; thread.depth > depth; --thread.depth) {
        const format::Record& left = thread.frames[thread.depth - 1].record;
        if (format::Record* copy = held->ring.latest_with(left.serial)) copy->result = format::Result::failed;
        // Whether its message was sent or taken is not known.
        format::Scope* scope = held->scopes.numbered(left.scope);
        if (scope != nullptr && info(left.call).shape == Shape::message) scope->flags |= format::Scope::uncounted;
    }
    thread.polling = 0;
    format::publish(thread.progress, thread.progress + 1);
}

}  // namespace rollcall
