// Records a read or write of a dataset. In a serial file it allocates nothing and asks HDF5 nothing.
#pragma once

#include <concepts>

#include "hdf5/observed.h"
#include "hdf5/regions.h"

namespace rollcall::hdf5 {

// How an independent transfer of one dataset is logged. It is kept with the call's stack.
struct TransferPlan {
    format::Record record;
    std::uint64_t epoch = 0;
    Object* dataset = nullptr;  // where the plan of an MPI call has its symbol, so neither passes for the other
    Library* library = nullptr;
    format::TextSlot path;
    Ring::Model model;
};
static_assert(sizeof(TransferPlan) <= sizeof(Memo));

// The calling thread must be recording, and the first dataset tracked. Leaves a plan if the transfer can have one.
void record_any_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route, Caller caller);
[[gnu::cold]] void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept;

class PlannedTransfer : public CallFrame {
  public:
    using CallFrame::CallFrame;
    [[gnu::always_inline]] ~PlannedTransfer() { abandon_if_inside(this_thread.recorder()); }
    PlannedTransfer(const PlannedTransfer&) = delete;
    PlannedTransfer& operator=(const PlannedTransfer&) = delete;
};

// The call has been entered.
template <std::derived_from<Route> SomeRoute>
[[gnu::always_inline]] inline void perform_transfer(CallFrame& call, Call which, std::span<Object* const> datasets,
                                                    SomeRoute& route) {
    const Object& dataset = *datasets[0];
    const Stopwatch stopwatch(info(which).shape == Shape::h5_read && !dataset.file->mpio);
    const bool succeeded = route.perform();
    stopwatch.note_if_slow(call.entered(), dataset.file->name, dataset.path);
    if (!succeeded) [[unlikely]] {
        note_failed_transfer(call.entered(), datasets);
    } else if (dataset.file->parallel && (info(which).shape == Shape::h5_write || is_thorough())) {
        note_selections(call.entered(), datasets, route);
    }
    call.leave(succeeded);
}

// Null unless the stack's last call left a plan for this kind of transfer, and this one is the program's own.
[[gnu::always_inline]] inline TransferPlan* remembered_transfer(Call which, Caller caller) {
    const Local& local = this_thread;
    PathCache::Entry* known = local.paths != nullptr ? local.paths->cache.find(caller) : nullptr;
    if (known == nullptr) return nullptr;
    auto& plan = reinterpret_cast<TransferPlan&>(known->memo);
    const bool fits =
        plan.epoch == memo_epoch.load(std::memory_order_relaxed) && plan.record.call == info(which).operation;
    return fits && local.thread->depth == 0 && !local.inside_hdf5 ? &plan : nullptr;
}

// The transfer must be of the plan's dataset. A program may do this a million times a second, so it is compiled for
// each kind of route.
template <std::derived_from<Route> SomeRoute>
[[gnu::always_inline]] inline void follow_plan(TransferPlan& plan, Call which, SomeRoute& route, Caller caller) {
    Object* const dataset = plan.dataset;
    if (dataset->file->parallel && route.transfers_collectively()) [[unlikely]] {
        return record_any_transfer(*plan.library, which, {&dataset, 1}, route, caller);
    }
    Local& local = this_thread;
    const ScopedFlag inside(local.inside_hdf5, true);
    PlannedTransfer call(*local.thread, caller, 0);
    if (const Held held = Observed::hold(); held->ring.can_repeat(plan.model)) [[likely]] {
        call.repeat(held, plan.record, plan.model, std::nullopt, &plan.path);
    } else {
        call.enter(held, plan.record, dataset->path);
        plan.model = held->ring.latest();
    }
    perform_transfer(call, which, {&dataset, 1}, route);
}

}  // namespace rollcall::hdf5
