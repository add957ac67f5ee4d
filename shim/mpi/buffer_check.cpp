// Holds a call's buffers against each other, and against those of pending operations.
#include "mpi/buffer_check.h"

#include "mpi/buffer_use.h"

namespace rollcall::mpi {

BufferCheck::BufferCheck(const Plan& plan, Word* words) noexcept
    : plan_(plan), state_(*plan.state), call_(plan.symbol->call, words) {
    use_.at = {plan.symbol->call, plan.record.path};
    if (!call_.row.has(Arg::buffer) && !call_.row.has(Arg::send_buffer) && !call_.row.has(Arg::receive_buffer)) return;
    guarded([&] {
        Held held = state_.recorder.hold();
        check_buffers(held);
    });
}

void BufferCheck::check_buffers(Held& held) {
    add_buffers(held, state_, call_, plan_.symbol->narrow != nullptr, use_);
    use_.read.finish();
    // The call is about to be logged.
    const std::uint64_t serial = held->header.calls + 1;
    if (use_.written.finish())
        note_lapse(held, format::LapseKind::output_overlaps_itself, use_.at, {}, {.serial = serial});
    if (const std::int64_t shared = use_.read.overlap(use_.written); shared > 0)
        note_lapse(held, format::LapseKind::input_overlaps_output, use_.at, {}, {.serial = serial, .bytes = shared});
    if (!call_.row.has(Arg::new_persistent_request) && !state_.buffers.empty(held))
        state_.buffers.check_overlap(held, use_);
}

void BufferCheck::begin_use(const Held& held) {
    const bool persistent = call_.row.has(Arg::new_persistent_request);
    if (const Word request = call_.get(persistent ? Arg::new_persistent_request : Arg::new_request))
        use_.request = state_.abi.handle_at(request);
    if (persistent) {
        state_.buffers.keep_persistent(held, std::move(use_));
    } else if (use_.request != state_.abi.request_null) {
        state_.buffers.begin(held, std::move(use_));
    }
}

void BufferCheck::returned(int result) noexcept {
    if (result != 0) return;
    guarded([&] {
        const CallInfo& row = call_.row;
        const Call which = use_.at.call;
        const bool outlasts = row.has(Arg::new_request) || row.has(Arg::new_persistent_request) || row.has(Arg::target);
        if (outlasts && !(use_.read.empty() && use_.written.empty())) {
            begin_use(state_.recorder.hold());
        } else if (plan_.scope != nullptr &&
                   (which == Call::Barrier || (which == Call::Allreduce && !use_.written.empty()))) {
            state_.one_sided.accesses.note_barrier(state_.recorder.hold(), *plan_.scope);
        }
    });
}

}  // namespace rollcall::mpi
