// In a thorough run: stands around a call with buffers, and tells `PendingBuffers` of the use that it begins.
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
    void check_buffers(Held& held);
    void begin_use(const Held& held);

    const Plan& plan_;
    State& state_;
    AnyArguments call_;
    BufferUse use_;
};

}  // namespace rollcall::mpi
