// One process's log, and the lock that its tables are behind. Tests build one on ordinary memory.
#pragma once

#include <span>

#include "format/log.h"
#include "recorder/biased_lock.h"
#include "recorder/incidents.h"
#include "recorder/mistakes.h"
#include "recorder/path_table.h"
#include "recorder/pool.h"
#include "recorder/regions.h"
#include "recorder/ring.h"
#include "recorder/scopes.h"
#include "recorder/threads.h"

namespace rollcall {

// How much of a memory budget goes to the log. The rest is for the private tables that index it.
std::size_t log_size(std::size_t budget, bool is_thorough = false);

class Recorder {
  public:
    struct Tables {
        explicit Tables(format::Header& of);

        // Null if the table is full.
        [[gnu::always_inline]] format::Handle* add_handle(const format::Handle& handle) {
            format::Handle* place = handles.take();
            if (place != nullptr) *place = handle;
            return place;
        }
        [[gnu::always_inline]] void remove_handle(format::Handle& handle) {
            handle.kind = format::HandleKind::unused;
            handles.give_back(handle);
        }

        format::Header& header;
        Ring ring;
        Pool<format::Handle> handles;
        Threads threads;
        Scopes scopes;
        Incidents incidents;
        Mistakes mistakes;
        PathTable paths;
        Regions regions;
    };

    // The lock, while it is held. It is the only way to the tables, and a function that needs the lock takes one.
    class Held {
      public:
        [[gnu::always_inline]] explicit Held(Recorder& recorder)
            : recorder_(recorder), hold_(recorder.lock_.acquire()) {}
        [[gnu::always_inline]] ~Held() {
            if (hold_ != nullptr) BiasedLock::release(hold_);
        }
        Held(const Held&) = delete;
        Held& operator=(const Held&) = delete;

        Tables* operator->() const { return &recorder_.tables_; }

        // The same proof, for a function that is not inlined. A wrapper's own can then stay in registers.
        [[nodiscard, gnu::always_inline]] Held lent() const { return {recorder_, nullptr}; }

        // For work that calls MPI, HDF5 or the loader, and does not throw. The tables may change meanwhile.
        template <class Work>
        [[gnu::always_inline]] auto without_lock(Work work) {
            BiasedLock::release(hold_);
            auto result = work();
            hold_ = recorder_.lock_.acquire();
            return result;
        }

      private:
        friend class Recorder;

        Held(Recorder& recorder, BiasedLock::Hold hold) : recorder_(recorder), hold_(hold) {}

        Recorder& recorder_;
        BiasedLock::Hold hold_;
    };

    // `zeroed` has `log_size(budget)` bytes. Readers ignore the log until `open()`.
    Recorder(std::span<std::byte> zeroed, std::size_t budget, bool is_thorough = false);
    void open() { format::publish(header().magic, format::magic); }

    [[nodiscard, gnu::always_inline]] Held hold() { return Held(*this); }
    // Whether a second thread has ever taken the lock.
    [[nodiscard, gnu::always_inline]] bool is_shared() const { return lock_.is_shared(); }
    // These two are quicker, but only for a thread that has held the lock while it was not shared.
    [[nodiscard, gnu::always_inline]] Held hold_as_first() { return {*this, lock_.acquire_as_first()}; }
    // Returns what `work(held)` does, or false without running it. This calls no function.
    template <class Work>
    [[gnu::always_inline]] bool hold_if_still_alone(Work work) {
        const BiasedLock::Hold hold = lock_.acquire_if_still_alone();
        return hold != nullptr && work(Held(*this, hold));
    }
    // For what only one thread writes, such as the rank and the stage.
    [[nodiscard]] format::Header& header() const { return tables_.header; }

  private:
    BiasedLock lock_;
    Tables tables_;
};

using Held = Recorder::Held;

}  // namespace rollcall
