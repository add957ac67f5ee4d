// A call in progress on one thread: logged before it is made, and marked when it returns.
#pragma once

#include <cstring>
#include <string_view>

#include "common/caller.h"
#include "recorder/recorder.h"

namespace rollcall {

// Everything here is inlined into each wrapper, where `record` then lives in registers. A function that is not inlined
// must be given `entered()` instead.
class CallGuard {
  public:
    // The thread must have a frame free. The wrapper fills `record` in before it enters the call.
    [[gnu::always_inline]] CallGuard(Recorder& recorder, format::Thread& thread, Caller caller, Call call,
                                     format::PathIndex path, std::uint8_t depth)
        : record{.depth = depth, .call = call, .thread = thread.number, .path = path},
          recorder_(recorder),
          thread_(thread),
          caller_(caller),
          depth_(depth) {}
    // Still inside only if an error handler threw.
    [[gnu::always_inline]] ~CallGuard() {
        if (inside_) [[unlikely]] {
            abandon(recorder_, thread_, depth_);
        }
    }
    CallGuard(const CallGuard&) = delete;
    CallGuard& operator=(const CallGuard&) = delete;

    [[gnu::always_inline]] void enter(const Held& held, std::string_view text = {}) {
        record.serial = ++held->header.calls;
        place_ = held->ring.append(record, text);
        push(text);
        mark_progress();
    }
    // For text that is laid out already, and ends in a zero.
    [[gnu::always_inline]] void enter(const Held& held, const format::TextSlot& text) {
        record.serial = ++held->header.calls;
        place_ = held->ring.append(record, text);
        push({});
        std::memcpy(frame().subject.bytes.data(), text.text.data(), text.text.size());
        mark_progress();
    }
    // As the next collective of a scope.
    [[gnu::always_inline]] void enter(const Held& held, format::Scope& scope, std::string_view text = {}) {
        record.scope = scope.number;
        record.position = scope.digest.count + 1;
        record.serial = ++held->header.calls;
        place_ = held->ring.append(record, text);
        push(text);
        held->scopes.sequence(scope, record, entered(), text);
        mark_progress();
    }
    // Makes an entered call a collective after all.
    void sequence_late(const Held& held, format::Scope& scope, std::string_view text) {
        record.position = scope.digest.count + 1;
        frame().record = record;
        if (format::Record* copy = in_ring(held)) *copy = record;
        held->scopes.sequence(scope, record, entered(), text);
    }

    [[gnu::always_inline]] void leave(const Held& held, bool succeeded) {
        if (format::Record* copy = in_ring(held)) copy->result = result_of(succeeded);
        pop();
        mark_progress();
    }

    // A poll is logged when it bears fruit, and the first time in a row that it does not.
    [[gnu::always_inline]] void enter_poll(const Held& /*held*/) { push({}); }
    [[gnu::always_inline]] void leave_poll(const Held& held, bool succeeded, bool fruitful) {
        pop();
        if (fruitful || thread_.polling == 0) {
            format::Record& polled = frame().record;
            polled.serial = ++held->header.calls;
            if (fruitful) polled.result = result_of(succeeded);
            held->ring.append(polled);
        }
        if (fruitful) return mark_progress();
        thread_.polling = depth_ + 1;
        ++thread_.polls;
    }

    // The call as it was entered.
    [[nodiscard, gnu::always_inline]] const format::Record& entered() const { return frame().record; }
    // The ring's copy, to add what was learnt during the call. Null once overwritten.
    [[gnu::always_inline]] format::Record* in_ring(const Held& held) const { return held->ring.find(place_); }

    // Ends the thread's calls from `depth` on, which an exception or a longjmp has left.
    [[gnu::cold]] static void abandon(Recorder& recorder, format::Thread& thread, std::uint8_t depth);

    format::Record record;

  private:
    static format::Result result_of(bool succeeded) {
        return succeeded ? format::Result::succeeded : format::Result::failed;
    }
    [[nodiscard, gnu::always_inline]] format::Frame& frame() const { return thread_.frames[depth_]; }

    [[gnu::always_inline]] void push(std::string_view text) {
        format::Frame& own = frame();
        own.record = record;
        own.stack = caller_.address();
        own.return_address = caller_.return_address();
        if (text.empty()) {
            own.subject.bytes[0] = '\0';
        } else {
            own.subject.assign(text);
        }
        thread_.depth = depth_ + 1;
        inside_ = true;
    }
    [[gnu::always_inline]] void pop() {
        thread_.depth = depth_;
        inside_ = false;
    }
    [[gnu::always_inline]] void mark_progress() {
        thread_.polling = 0;
        format::publish(thread_.progress, thread_.progress + 1);
    }

    Recorder& recorder_;
    format::Thread& thread_;
    Caller caller_;
    std::uint8_t depth_;
    bool inside_ = false;
    std::uint64_t place_ = 0;
};

}  // namespace rollcall
