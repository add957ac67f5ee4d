// In a thorough run: stands around one call, and tells `PendingBuffers` what the call begins and ends.
#pragma once

#include "mpi/plan.h"
#include "mpi/state.h"

namespace rollcall::mpi {

class BufferCheck {
  public:
    // Before MPI has the call, since it may end the job over buffers that overlap.
    BufferCheck(const Plan& plan, Word* words) noexcept;
    void returned(int result) noexcept;

  private:
    void check_buffers(Held& held, bool large);
    void copy_requests();
    void check_starts(const Held& held);
    void follow_new_handles();
    void begin_use(const Held& held);
    void keep_completed_requests();

    State& state_;
    AnyArguments call_;
    BufferUse use_;
    // MPI overwrites the handles that it completes.
    std::array<Word, 8> few_requests_{};
    std::vector<Word> many_requests_;
    std::span<Word> requests_;
};

}  // namespace rollcall::mpi
