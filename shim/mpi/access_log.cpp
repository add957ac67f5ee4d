// The table is a ring in no order: each row says when it was made.
#include "mpi/access_log.h"

namespace rollcall::mpi {

void AccessLog::add(format::WindowAccess access) {
    access.check = access.expected_check();
    table_[added_++ % table_.size()] = access;
    format::publish<std::uint64_t>(used_, std::min(added_, table_.size()));
}

void AccessLog::pass_over_call(const Held& held) {
    if (unheard_until_ + 1 == held->header.calls) ++unheard_until_;
}

void AccessLog::note_window(const Held& held, const format::Scope& window) {
    shares_memory_ = shares_memory_ || window.created_by == Call::Win_allocate_shared;
    note_barrier(held, window);
}

void AccessLog::note_barrier(const Held& held, const format::Scope& scope) {
    const bool tells = !holds_exclusive_lock_ && !shares_memory_ && scope.members.second_group == 0;
    barrier_ = mix(scope.id, scope.digest.count);
    unheard_until_ = tells ? held->header.calls : 0;
}

void AccessLog::note_synchronisation(const Held& held, const format::Scope& window, Counts& counts,
                                     const Synchronisation& call, bool holds_exclusive_lock) {
    holds_exclusive_lock_ = holds_exclusive_lock;
    const Call which = call.at.call;
    switch (info(which).shape) {
        case Shape::lock:
            if (!call.exclusive) pass_over_call(held);
            return;
        case Shape::post:
            for (const std::int32_t origin : call.group) {
                add({.mode = format::AccessMode::exposure,
                     .window = window.id,
                     .serial = held->header.calls,
                     .epoch = ++counts.posts[origin],
                     .target = origin});
            }
            return;
        case Shape::access:
            for (const std::int32_t target : call.group) ++counts.starts[target];
            return;
        case Shape::window_wait:
            return;
        case Shape::unlock:
        case Shape::flush:
            if (!is_fetching_) pass_over_call(held);
            break;
        default:
            counts.fences += which == Call::Win_fence ? 1 : 0;
    }
    is_fetching_ = false;
    ++counts.local_rounds;
    counts.remote_rounds += which == Call::Win_flush_local || which == Call::Win_flush_local_all ? 0 : 1;
}

void AccessLog::note_transfer(const Held& held, Counts& counts, OpenEpochs::Mode mode, std::span<const ByteRun> runs,
                              format::WindowAccess access) {
    pass_over_call(held);
    is_fetching_ = is_fetching_ || info(access.call).has(Arg::receive_buffer);
    access.serial = held->header.calls;
    access.remote_round = counts.remote_rounds;
    access.local_round = counts.local_rounds;
    const bool has_threads = held->threads.all().size() > 1;
    if (mode == OpenEpochs::Mode::fence) {
        access.concurrency = format::Concurrency::fence;
        access.epoch = counts.fences;
    } else if (mode == OpenEpochs::Mode::start) {
        access.concurrency = format::Concurrency::start;
        access.epoch = counts.starts[access.target];
    } else if (has_threads) {
        // Another thread's flush, which is counted as it starts, may have completed this transfer too.
        return;
    } else {
        // Any write may be a flag that orders its target's later accesses, so each says which barrier it follows.
        access.epoch = barrier_;
        if (mode == OpenEpochs::Mode::shared_lock && unheard_until_ == access.serial)
            access.concurrency = format::Concurrency::barrier;
    }

    // An irregular type must not push all other accesses out, so only its first blocks are logged.
    constexpr int most_rows = 16;
    for (int row = 0; row < most_rows && !runs.empty(); ++row) {
        access.first = runs[0].offset;
        access.length = runs[0].bytes;
        access.stride = runs.size() > 1 ? runs[1].offset - runs[0].offset : 0;
        access.blocks = 1;
        while (access.blocks < runs.size() && runs[access.blocks].bytes == access.length &&
               runs[access.blocks].offset == access.first + access.stride * access.blocks) {
            ++access.blocks;
        }
        add(access);
        runs = runs.subspan(access.blocks);
    }
}

}  // namespace rollcall::mpi
