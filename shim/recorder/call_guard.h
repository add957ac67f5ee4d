// A call in progress that has a record of its own, for wrappers that fill one in anew each time.
#pragma once

#include "recorder/call_frame.h"

namespace rollcall {

// The wrapper fills `record` in before it enters the call. From then on it has the call's serial and position too.
class CallGuard : public CallFrame {
  public:
    [[gnu::always_inline]] CallGuard(Recorder& recorder, format::Thread& thread, Caller caller, Call call,
                                     format::PathIndex path, std::uint8_t depth)
        : CallFrame(thread, caller, depth),
          record{.depth = depth, .call = call, .thread = thread.number, .path = path},
          recorder_(recorder) {}
    [[gnu::always_inline]] ~CallGuard() { abandon_if_inside(recorder_); }
    CallGuard(const CallGuard&) = delete;
    CallGuard& operator=(const CallGuard&) = delete;

    [[gnu::always_inline]] void enter(const Held& held, std::string_view text = {}) {
        CallFrame::enter(held, record, text);
        record.set_word(0, entered().word(0));
    }
    void enter(const Held& held, format::Scope& scope, std::string_view text = {}) {
        record.scope = scope.number;
        Scopes::Step step = held->scopes.step_of(record);
        CallFrame::enter(held, record, scope, step, text);
        record = entered();
    }
    void enter_poll(const Held& held) { CallFrame::enter_poll(held, record); }

    // Makes an entered call a collective after all.
    void sequence_late(const Held& held, format::Scope& scope, std::string_view text) {
        record.position = scope.digest.count + 1;
        frame().record = record;
        if (format::Record* copy = in_ring()) *copy = record;
        held->scopes.sequence(scope, record, text);
    }

    format::Record record;

  private:
    Recorder& recorder_;
};

}  // namespace rollcall
