// In a thorough run: logs each one-sided access, with what it takes to tell which others were under way beside it.
#pragma once

#include <unordered_map>

#include "mpi/epochs.h"
#include "mpi/layout.h"

namespace rollcall::mpi {

class AccessLog {
  public:
    // Of one window's synchronisations.
    struct Counts {
        std::uint64_t fences = 0;
        std::uint32_t remote_rounds = 0;
        std::uint32_t local_rounds = 0;
        std::unordered_map<std::int32_t, std::uint64_t> starts;  // by target
        std::unordered_map<std::int32_t, std::uint64_t> posts;   // by origin
    };

    explicit AccessLog(format::Header& header)
        : table_(format::table<format::WindowAccess>(header, format::window_accesses)),
          used_(header.sections[format::window_accesses].used) {}

    // A window has been made.
    void note_window(const Held& held, const format::Scope& window);
    // A collective has returned that no rank leaves before every other has entered it.
    void note_barrier(const Held& held, const format::Scope& scope);
    // `holds_exclusive_lock`: on any window, once the call has been made.
    void note_synchronisation(const Held& held, const format::Scope& window, Counts& counts,
                              const Synchronisation& call, bool holds_exclusive_lock);
    // `access` lacks its bytes, and all that says when it was made.
    void note_transfer(const Held& held, Counts& counts, OpenEpochs::Mode mode, std::span<const ByteRun> runs,
                       format::WindowAccess access);

  private:
    void add(format::WindowAccess access);
    // Takes the latest call as one that told this rank nothing.
    void pass_over_call(const Held& held);

    std::span<format::WindowAccess> table_;
    std::uint64_t& used_;
    std::size_t added_ = 0;

    // Under locks, two ranks' accesses are known to be unordered only if neither has heard from any other rank since
    // a barrier that both were in.
    std::uint64_t barrier_ = 0;        // the same on each of its ranks
    std::uint64_t unheard_until_ = 0;  // the serial of the last call for which that is known to hold
    bool is_fetching_ = false;
    bool holds_exclusive_lock_ = false;
    bool shares_memory_ = false;  // then ranks can signal each other with no call
};

}  // namespace rollcall::mpi
