// In a thorough run: the buffers that MPI may still be using, and whether the program leaves them alone.
#pragma once

#include <unordered_map>

#include "mpi/footprint.h"
#include "mpi/lapses.h"

namespace rollcall::mpi {

// What one call does with the program's memory.
struct BufferUse {
    CallAt at;
    Footprint read;
    Footprint written;
    // Either of these ends it, if it outlasts its call.
    std::optional<Word> request = {};
    format::ScopeNumber window = format::ScopeNumber::none;
    std::int32_t target = format::no_peer;
    std::optional<std::uint64_t> digest = {};  // of what is read, as it was at the start
};

class PendingBuffers {
  public:
    explicit PendingBuffers(std::size_t most) : most_(most) {}

    [[nodiscard]] bool empty(const Held& /*held*/) const { return pending_.empty(); }

    // Only reads may share memory.
    void check_overlap(const Held& held, const BufferUse& use);
    // MPI has accepted the call.
    void begin(const Held& held, BufferUse&& use);
    void keep_persistent(const Held& held, BufferUse use);
    // Null if the request is not a persistent one with buffers.
    [[nodiscard]] const BufferUse* persistent(const Held& held, Word request) const;

    // `requests` are in order. MPI gives one handle to all sends that finished at once. The first wait for that handle
    // ends them all, since the program could have known of none before.
    void complete(const Held& held, std::span<const Word> requests, CallAt by);
    // Ends them with no check.
    void abandon(const Held& held, std::span<const Word> requests);
    void rename(const Held& held, Word persistent_request, Word now);
    void forget_persistent(const Held& /*held*/, Word request) { persistent_.erase(request); }
    // `by` is about to complete the transfers to one target, or to `any_peer`.
    void complete_transfers(const Held& held, format::ScopeNumber window, std::int32_t target, CallAt by);

  private:
    std::size_t most_;
    std::vector<BufferUse> pending_;
    std::unordered_map<Word, BufferUse> persistent_;
};

}  // namespace rollcall::mpi
