// Records a read or write of a dataset. In a serial file it allocates nothing and asks HDF5 nothing.
#pragma once

#include "hdf5/observed.h"

namespace rollcall::hdf5 {

// How an independent transfer of one dataset is logged. It is kept with the call's stack.
struct TransferPlan {
    format::Record record;
    std::uint64_t epoch = 0;
    std::uint64_t which = 0;  // where the plan of an MPI call has its symbol, so neither passes for the other
    Id id = 0;                // of the dataset, and the real function, for a symbol's wrapper
    void* function = nullptr;
    bool is_plain = false;  // the file is this rank's alone, and the recorder was this thread's
    bool is_timed = false;
    Ring::Model model;
    Recorder* recorder = nullptr;
    std::uint64_t latest = 0;  // the first word of its last repeat's record
    CallFrame::ShortSubject path{};
    Object* dataset = nullptr;
};
static_assert(sizeof(TransferPlan) <= sizeof(Memo));

// The calling thread must be recording, and the first dataset tracked. Leaves a plan if the transfer can have one.
void record_any_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route, Caller caller);
[[gnu::cold]] void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept;

// The call has been entered. `perform()` says whether it succeeded.
template <class Perform>
[[gnu::always_inline]] inline void perform_transfer(CallFrame& call, std::span<Object* const> datasets, bool is_timed,
                                                    Perform perform) {
    const Stopwatch stopwatch(is_timed);
    const bool succeeded = perform();
    if (is_timed) stopwatch.note_if_slow(call.entered(), datasets[0]->file->name, datasets[0]->path);
    if (!usually(succeeded)) note_failed_transfer(call.entered(), datasets);
    call.leave(succeeded);
}

// Null unless the stack's last call left a plan for this kind of transfer, and this one is the program's own.
[[gnu::always_inline]] inline TransferPlan* remembered_transfer(PathCache::Entry* known, Call which) {
    if (known == nullptr) return nullptr;
    auto& plan = reinterpret_cast<TransferPlan&>(known->memo);
    const bool fits = usually(plan.epoch == memo_epoch.load(std::memory_order_relaxed)) &&
                      usually(plan.which == static_cast<std::uint64_t>(which)) &&
                      usually(this_thread.thread->depth == 0) && usually(!this_thread.inside_hdf5);
    return fits ? &plan : nullptr;
}

// A transfer of the dataset that its plan was made for.
class RepeatedTransfer : public CallFrame {
  public:
    [[gnu::always_inline]] RepeatedTransfer(TransferPlan& plan, Caller caller)
        : CallFrame(*this_thread.thread, caller, 0), plan_(plan) {}
    [[gnu::always_inline]] ~RepeatedTransfer() { abandon_if_inside(*plan_.recorder); }
    RepeatedTransfer(const RepeatedTransfer&) = delete;
    RepeatedTransfer& operator=(const RepeatedTransfer&) = delete;

    // False, with nothing done, if the ring no longer has the plan's record.
    [[gnu::always_inline]] bool enter_again(const Held& held) {
        const std::uint64_t serial = held->ring.next_serial();
        if (!plan_.model.serves(serial)) return false;
        if (usually(std::exchange(plan_.latest, plan_.record.first_word_with(serial)) == entered().word(0))) {
            repeat_latest(held, plan_.record, plan_.model, serial);
        } else {
            repeat(held, plan_.record, plan_.model, serial, 0, &plan_.path);
        }
        return true;
    }
    // The same, but also false unless the transfer is still plain. This calls no function.
    [[gnu::always_inline]] bool enter_if_plain() {
        const auto enter = [&](const Held& held) __attribute__((always_inline)) { return enter_again(held); };
        return usually(plan_.is_plain) && plan_.recorder->hold_if_still_alone(enter);
    }

    template <class Perform>
    [[gnu::always_inline]] void perform(bool is_timed, Perform real) {
        const ScopedFlag inside(this_thread.inside_hdf5, true);
        perform_transfer(*this, {&plan_.dataset, 1}, is_timed, real);
    }

  private:
    TransferPlan& plan_;
};

}  // namespace rollcall::hdf5
