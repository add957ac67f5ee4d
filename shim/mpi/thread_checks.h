// What a process's threads may do in MPI: the level that was granted, and one collective at a time on a scope.
#pragma once

#include <optional>
#include <vector>

#include "mpi/objects.h"

namespace rollcall::mpi {

class ThreadChecks {
  public:
    explicit ThreadChecks(const format::Header& header) : entering_(header.sections[format::threads].capacity) {}

    // From the thread that started MPI, which is its main thread.
    void grant(const Held& held, format::ThreadLevel level);

    // Whether a call that has passed `check` once may fail it another time, by meeting another thread's.
    [[nodiscard, gnu::always_inline]] bool may_clash(const CallInfo& row) const {
        return level_ == format::ThreadLevel::serialized ||
               (level_ == format::ThreadLevel::multiple && row.has(Trait::collective));
    }
    // For a call that this thread is about to make. The fault is `none` if all is well.
    format::Mistake check(const Held& held, CallSite site, const format::Scope* scope);
    // Once MPI_Finalize has run its callbacks, which may still stop threads, no other thread may be in a call.
    void check_all_have_left(const Held& held) const;

  private:
    // Between its check and its entry in the log, a call is known only here. Threads that leave a barrier together meet
    // in just that gap.
    struct Entering {
        CallSite site;
        format::ScopeNumber scope = format::ScopeNumber::none;
        std::uint64_t moves = 0;  // of its thread until then
    };

    // An MPI call of another thread's for which `wanted(call, scope)` holds.
    template <class Wanted>
    std::optional<CallSite> other_call(const Held& held, Wanted wanted) const;

    format::ThreadLevel level_ = format::ThreadLevel::multiple;
    std::int32_t main_thread_ = 0;
    std::vector<Entering> entering_;  // by the thread's number
};

}  // namespace rollcall::mpi
