// Which epochs this rank has open on one window, and so which calls it may make there (MPI 4.1, section 12.5).
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "mpi/lapses.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

// A call that opens, flushes or closes an epoch, or frees the window.
struct Synchronisation {
    CallAt at;
    std::int32_t target = format::any_peer;  // of a lock, an unlock or a flush
    bool exclusive = false;                  // a lock
    bool no_precede = false;                 // a fence
    bool no_succeed = false;
    std::span<const std::int32_t> group = {};  // of a post or a start
};

class OpenEpochs {
  public:
    struct Breach {
        format::LapseKind kind;
        CallAt other = {};
    };
    enum class Mode : std::uint8_t { fence, start, shared_lock, exclusive_lock };

    explicit OpenEpochs(const format::Members& members) : self_(members.self), locks_(members.size) {}

    // Both take the call as made, unless it is a breach.
    std::optional<Breach> synchronise(const Synchronisation& call);
    [[gnu::always_inline]] std::optional<Breach> transfer(CallAt at, std::int32_t target, bool has_request) {
        if (lock_all_ || (locks_held_ > 0 && locks_.find(target) != nullptr)) return std::nullopt;
        return transfer_unlocked(at, target, has_request);
    }
    // MPI_Win_wait has returned, or MPI_Win_test has succeeded.
    void end_exposure() { post_ = {}; }

    // Of a transfer that is allowed.
    [[nodiscard]] Mode mode(std::int32_t target) const;
    [[nodiscard]] bool holds_exclusive_lock() const { return exclusive_locks_ > 0; }

  private:
    struct Lock {
        CallAt at;
        bool exclusive = false;
    };

    std::optional<Breach> transfer_unlocked(CallAt at, std::int32_t target, bool has_request);
    std::optional<Breach> fence(const Synchronisation& call);
    std::optional<Breach> lock(const Synchronisation& call);
    std::optional<Breach> unlock(const Synchronisation& call);
    [[nodiscard]] std::optional<Breach> flush(const Synchronisation& call) const;
    std::optional<Breach> start(const Synchronisation& call);
    [[nodiscard]] CallAt any_lock() const;
    [[nodiscard]] CallAt any_but_fence() const;

    std::int32_t self_;
    // A fence opens an epoch only if transfers follow it, so a lock or a start may still do so instead.
    bool after_fence_ = false;
    CallAt unfenced_;  // the latest transfer that the next fence has to complete
    CallAt start_;
    std::vector<std::int32_t> started_;  // its group, in order
    CallAt post_;
    CallAt lock_all_;
    WordMap<Lock> locks_;  // by target
    std::size_t locks_held_ = 0;
    std::size_t exclusive_locks_ = 0;
    std::size_t null_locks_ = 0;  // on MPI_PROC_NULL
    CallAt last_close_;           // of an access epoch
};

}  // namespace rollcall::mpi
