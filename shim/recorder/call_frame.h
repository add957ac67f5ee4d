// A call in progress on one thread: logged before it is made, and marked when it returns.
#pragma once

#include <cstring>
#include <string_view>

#include "common/caller.h"
#include "recorder/recorder.h"

namespace rollcall {

// Each way in takes the call's record, with no serial or position yet.
class CallFrame {
  public:
    using ShortSubject = std::array<char, 64>;  // ends in a zero

    // The thread must have a frame free.
    [[gnu::always_inline]] CallFrame(format::Thread& thread, Caller caller, std::uint8_t depth)
        : thread_(thread), caller_(caller), depth_(depth) {}

    [[gnu::always_inline]] void enter(const Held& held, const format::Record& record, std::string_view text = {}) {
        log(held, record, text, [](format::Record& /*copy*/) {});
        mark_progress();
    }
    // As the next collective of a scope.
    [[gnu::always_inline]] void enter(const Held& held, const format::Record& record, format::Scope& scope,
                                      Scopes::Step& step, std::string_view text = {}) {
        log(held, record, text,
            [position = scope.digest.count + 1](format::Record& copy) { copy.set_word(1, position); });
        held->scopes.sequence(scope, record, step, entered(), text);
        mark_progress();
    }

    // As a repeat of `model`, which is `record` in the ring and must serve `serial`. This calls no function.
    [[gnu::always_inline]] void repeat(const Held& held, const format::Record& record, const Ring::Model& model,
                                       std::uint64_t serial, std::uint64_t position,
                                       const ShortSubject* subject = nullptr) {
        format::Record::Pieces pieces = record.pieces();
        pieces.first = format::Record::Pieces::Piece{record.first_word_with(serial), position};
        frame().record.assign(pieces);
        if (subject != nullptr) {
            std::memcpy(frame().subject.bytes.data(), subject->data(), subject->size());
        } else {
            set_subject({});
        }
        push();
        log_repeat(held, model, serial, position);
    }
    // The same for a call without a position that was also the thread's last, and so is still in the frame.
    [[gnu::always_inline]] void repeat_latest(const Held& held, const format::Record& record, const Ring::Model& model,
                                              std::uint64_t serial) {
        frame().record.set_word(0, record.first_word_with(serial));
        go_inside();
        log_repeat(held, model, serial, 0);
    }

    // A repeat that has failed must have been marked in the ring.
    // It needs no lock. At worst, a thread that is held up here marks a record that has just taken its own's place.
    [[gnu::always_inline]] void leave(bool succeeded) {
        if (format::Record* copy = in_ring()) copy->result = result_of(succeeded);
        pop();
        mark_progress();
    }

    // A poll is logged when it bears fruit, and the first time in a row that it does not.
    [[gnu::always_inline]] void enter_poll(const Held& /*held*/, const format::Record& record) {
        frame().record = record;
        set_subject({});
        push();
    }
    [[gnu::always_inline]] void leave_poll(const Held& held, bool succeeded, bool fruitful) {
        pop();
        if (fruitful || thread_.polling == 0) {
            frame().record.serial = held->ring.next_serial();
            held->ring.add([&](format::Record& copy) {
                copy = entered();
                if (fruitful) copy.result = result_of(succeeded);
            });
        }
        if (fruitful) return mark_progress();
        thread_.polling = depth_ + 1;
        ++thread_.polls;
    }

    [[nodiscard, gnu::always_inline]] bool is_nested() const { return depth_ != 0; }
    [[nodiscard, gnu::always_inline]] bool is_repeat() const { return is_repeat_; }
    // The call as it was entered.
    [[nodiscard, gnu::always_inline]] const format::Record& entered() const { return frame().record; }
    // The ring's copy, to add what was learnt during the call. Null once overwritten, and for a repeat.
    [[nodiscard, gnu::always_inline]] format::Record* in_ring() const {
        return !is_repeat_ && in_ring_->word(0) == entered().word(0) ? in_ring_ : nullptr;
    }

    // Ends the thread's calls from `depth` on, which an exception or a longjmp has left.
    [[gnu::cold]] static void abandon(Recorder& recorder, format::Thread& thread, std::uint8_t depth);

  protected:
    [[nodiscard, gnu::always_inline]] format::Frame& frame() const { return thread_.frames[depth_]; }
    // For a destructor. The call has not returned only if an error handler threw.
    [[gnu::always_inline]] void abandon_if_inside(Recorder& recorder) const {
        if (inside_) [[unlikely]] {
            abandon(recorder, thread_, depth_);
        }
    }

  private:
    static format::Result result_of(bool succeeded) {
        return succeeded ? format::Result::succeeded : format::Result::failed;
    }

    template <class Amend>
    [[gnu::always_inline]] void log(const Held& held, const format::Record& record, std::string_view text,
                                    Amend amend) {
        const format::Record::Pieces pieces = record.pieces();
        const std::uint64_t first = record.first_word_with(held->ring.next_serial());
        const auto write = [&](format::Record& place) __attribute__((always_inline)) {
            place.assign(pieces);
            place.set_word(0, first);
            amend(place);
        };
        write(frame().record);
        in_ring_ = &held->ring.add(write, text);
        set_subject(text);
        push();
    }
    [[gnu::always_inline]] void log_repeat(const Held& held, const Ring::Model& model, std::uint64_t serial,
                                           std::uint64_t position) {
        thread_.polling = 0;
        is_repeat_ = true;
        held->ring.add_repeat(model, serial, position);
        count_progress();
    }
    [[gnu::always_inline]] void set_subject(std::string_view text) {
        if (text.empty()) {
            frame().subject.bytes[0] = '\0';
        } else {
            frame().subject.assign(text);
        }
    }
    [[gnu::always_inline]] void push() {
        format::Frame& own = frame();
        own.stack = caller_.address();
        own.return_address = caller_.return_address();
        go_inside();
    }
    [[gnu::always_inline]] void go_inside() {
        thread_.depth = depth_ + 1;
        inside_ = true;
    }
    [[gnu::always_inline]] void pop() {
        thread_.depth = depth_;
        inside_ = false;
    }
    [[gnu::always_inline]] void mark_progress() {
        thread_.polling = 0;
        count_progress();
    }
    [[gnu::always_inline]] void count_progress() {
        // Only this thread writes it, and on x86-64 stores are seen in order.
        std::atomic_signal_fence(std::memory_order_release);
        ++thread_.progress;
        std::atomic_signal_fence(std::memory_order_release);
    }

    format::Thread& thread_;
    Caller caller_;
    std::uint8_t depth_;
    bool inside_ = false;
    bool is_repeat_ = false;
    format::Record* in_ring_ = nullptr;
};

}  // namespace rollcall
