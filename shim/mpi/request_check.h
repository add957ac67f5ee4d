// In a thorough run: stands around a call that takes requests, and tells `PendingBuffers` of the uses that it starts or
// ends.
#pragma once

#include "mpi/plan.h"
#include "mpi/state.h"

namespace rollcall::mpi {

class RequestCheck {
  public:
    RequestCheck(const Plan& plan, Word* words) noexcept;
    void returned(int result) noexcept;

  private:
    void copy_requests();
    void check_starts(const Held& held);
    void follow_new_handles();
    void keep_completed_requests();

    State& state_;
    AnyArguments call_;
    CallAt at_;
    // MPI overwrites the handles that it completes.
    std::array<Word, Abi::few_handles> few_requests_;
    std::vector<Word> many_requests_;
    std::span<Word> requests_;
};

}  // namespace rollcall::mpi
