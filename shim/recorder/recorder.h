// One process's log and everything that writes to it. Tests build one on ordinary memory.
#pragma once

#include <cstring>
#include <span>
#include <string_view>

#include "format/log.h"
#include "recorder/biased_lock.h"
#include "recorder/history.h"
#include "recorder/incidents.h"
#include "recorder/pool.h"
#include "recorder/scopes.h"

namespace rollcall {

// How much of a memory budget goes to the log. The rest is for the private tables that index it.
std::size_t log_size(std::size_t budget);

class alignas(64) Recorder {
    // First, so that it shares a cache line with what every call reads.
    BiasedLock lock_;

  public:
    // `zeroed` has `log_size(budget)` bytes. Readers ignore the log until `open()`.
    Recorder(std::span<std::byte> zeroed, std::size_t budget);
    void open() { format::publish(header.magic, format::magic); }

    [[nodiscard, gnu::always_inline]] BiasedLock::Held hold() { return BiasedLock::Held(lock_); }

    // Takes the lock only if that is free of cost: no second thread has made a call.
    [[nodiscard, gnu::always_inline]] bool hold_if_alone() { return lock_.acquire_biased(); }
    void release_alone() { lock_.release_biased(); }

    // Everything below needs the lock.

    // A place for the calling thread, or null if there are too many.
    format::Thread* add_thread(std::int32_t tid);
    void remove_thread(format::Thread& thread);

    // Null if the table is full.
    format::Handle* add_handle(format::HandleKind kind, const format::Record& origin) {
        format::Handle* handle = handles.take();
        if (handle == nullptr) [[unlikely]] {
            header.flags |= format::Header::untracked;
            return nullptr;
        }
        *handle = {.kind = kind, .call = origin.call, .site = origin.site, .scope = origin.scope};
        return handle;
    }
    void remove_handle(format::Handle& handle) {
        handle.kind = format::HandleKind::unused;
        handles.give_back(handle);
    }

    format::Header& header;
    Ring ring;
    Scopes scopes;
    Pool<format::Handle> handles;
    Pool<format::Thread> threads;
    Incidents incidents;
};

// A call in progress on one thread. The caller fills `record` in, then enters the call before making it.
class CallGuard {
  public:
    // The thread must have a frame free.
    CallGuard(Recorder& recorder, format::Thread& thread, Call call, format::SiteIndex site)
        : record(thread.frames[thread.depth].record), recorder_(recorder), thread_(thread), depth_(thread.depth) {
        record = {.depth = thread.depth,
                  .call = call,
                  .site = site,
                  .thread = static_cast<std::uint8_t>(recorder.threads.index(thread))};
    }
    // Needs the lock. Enters an outermost call that repeats one of this thread's. Its text ends in a zero.
    [[gnu::always_inline]] CallGuard(Recorder& recorder, format::Thread& thread, const format::Record& earlier,
                                     std::uint64_t position, const format::TextSlot* text = nullptr)
        : record(thread.frames[0].record), recorder_(recorder), thread_(thread), inside_(true) {
        const auto serial = static_cast<std::uint32_t>(++recorder.header.calls);
        // Both are copied from `earlier`: a wide load of fields that were just stored would stall.
        const auto fill = [&](format::Record& copy) {
            copy = earlier;
            copy.serial = serial;
            copy.position = position;
        };
        fill(record);
        place_ = recorder.ring.append_with(fill, text);
        if (text != nullptr) {
            std::memcpy(thread.frames[0].subject.bytes.data(), text->text.data(), text->text.size());
        } else {
            thread.frames[0].subject.bytes[0] = '\0';
        }
        thread.depth = 1;
        thread.polling = 0;
        format::publish(thread.progress, thread.progress + 1);
    }
    // Still inside only if an error handler threw.
    [[gnu::always_inline]] ~CallGuard() {
        if (inside_) [[unlikely]] {
            const auto held = recorder_.hold();
            leave(-1);
        }
    }
    CallGuard(const CallGuard&) = delete;
    CallGuard& operator=(const CallGuard&) = delete;

    // These need the lock. With a `sequence`, the call is that scope's next collective.
    void enter(format::Scope* sequence = nullptr, std::string_view text = {}) {
        record.serial = static_cast<std::uint32_t>(++recorder_.header.calls);
        if (sequence != nullptr) {
            record.scope = sequence->number;
            if (!outlives_mpi()) recorder_.scopes.sequence(*sequence, record, text);
        }
        place_ = recorder_.ring.append(record, text);
        thread_.polling = 0;
        push(text);
        format::publish(thread_.progress, thread_.progress + 1);
    }
    [[gnu::always_inline]] void leave(std::int32_t result) {
        if (format::Record* logged = recorder_.ring.find(place_)) logged->result = result;
        pop();
        thread_.polling = 0;
        format::publish(thread_.progress, thread_.progress + 1);
    }

    // A poll is logged when it bears fruit, and the first time in a row that it does not.
    void enter_poll() { push({}); }
    void leave_poll(std::int32_t result, bool fruitful) {
        pop();
        if (fruitful) {
            enter();
            return leave(result);
        }
        if (thread_.polling == 0) {
            record.serial = static_cast<std::uint32_t>(++recorder_.header.calls);
            recorder_.ring.append(record, {});
        }
        thread_.polling = thread_.depth + 1;
        ++thread_.polls;
    }

    // The ring's copy of the record, to add what was learnt during the call. Null once overwritten.
    format::Record* logged() { return recorder_.ring.find(place_); }

    // Makes an entered call a collective after all.
    void sequence_late(format::Scope& scope, std::string_view text) {
        if (outlives_mpi()) return;
        recorder_.scopes.sequence(scope, record, text);
        if (format::Record* copy = logged()) *copy = record;
    }

    format::Record& record;

  private:
    // MPI ends the job when the first rank's HDF5 gets this far, so that the other ranks would seem to skip the call.
    [[nodiscard]] bool outlives_mpi() const {
        return recorder_.header.stage == format::Stage::finalized &&
               (is_hdf5(record.call) || (record.flags & format::Record::by_hdf5) != 0);
    }

    void push(std::string_view text) {
        format::Text<128>& subject = thread_.frames[record.depth].subject;
        if (text.empty()) {
            subject.bytes[0] = '\0';
        } else {
            subject.assign(text);
        }
        thread_.depth = record.depth + 1;
        inside_ = true;
    }
    void pop() {
        thread_.depth = depth_;
        inside_ = false;
    }

    Recorder& recorder_;
    format::Thread& thread_;
    std::uint8_t depth_ = 0;
    std::uint64_t place_ = 0;
    bool inside_ = false;
};

}  // namespace rollcall
