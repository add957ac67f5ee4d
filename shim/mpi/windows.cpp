// One-sided synchronisation between pairs of ranks: locks, and post, start, complete and wait.
//
// A post and a complete each count as a message, so that waiting for one is proved like waiting for any other.
#include "mpi/windows.h"

#include <algorithm>

#include "mpi/members.h"
#include "mpi/query.h"
#include "mpi/transfers.h"

namespace rollcall::mpi {
namespace {

using format::Handle;
using format::HandleKind;
using format::Scope;

std::vector<std::int32_t> ranks_in_window(const Recorded& call) {
    Word window_group = 0;
    if (call.handle(Arg::group) == 0 || query::win_get_group(call.handle(Arg::window), &window_group) != 0) return {};
    std::vector<std::int32_t> ranks = translate_group(call.handle(Arg::group), window_group);
    query::group_free(&window_group);
    std::erase_if(ranks, [](std::int32_t rank) { return rank < 0; });
    return ranks;
}

// One window's locks and open epochs.
class Epochs {
  public:
    Epochs(const Held& held, const Recorded& call, Scope& window)
        : held_(held), call_(call), window_(window), handles_(call.state.epochs(held)[&window]) {}

    void before(std::span<const std::int32_t> group) {
        switch (call_.row.shape) {
            case Shape::lock:
                if (Handle* lock = call_.record.peer != format::no_peer ? add(HandleKind::lock) : nullptr) {
                    lock->destination = call_.record.peer;
                    lock->send_tag = call_.record.tag;
                }
                return;
            case Shape::post:
                for (const std::int32_t origin : group) {
                    send(origin, format::post_tag);
                    expect(origin, format::complete_tag);
                }
                return;
            case Shape::access:
                for (const std::int32_t target : group) expect(target, format::post_tag);
                return;
            case Shape::complete:
                for (const Handle* epoch : handles_) {
                    if (expects(*epoch, format::post_tag)) send(epoch->source, format::complete_tag);
                }
                return;
            default:
                return;
        }
    }

    void after(bool succeeded) {
        const Shape shape = call_.row.shape;
        if (!succeeded) window_.flags |= Scope::uncounted;
        window_.flags &= ~Scope::transferring;
        std::erase_if(handles_, [&](Handle* handle) {
            const bool own_lock = handle->kind == HandleKind::lock && handle->destination == call_.record.peer;
            const bool pending_lock = own_lock && shape == Shape::lock && (handle->flags & Handle::active) == 0;
            if (pending_lock && succeeded) handle->flags |= Handle::active;
            const bool ends_epoch =
                succeeded && ((shape == Shape::complete && expects(*handle, format::post_tag)) ||
                              (shape == Shape::window_wait && expects(*handle, format::complete_tag)));
            if (ends_epoch) ++held_->scopes.channel(window_, handle->source, handle->receive_tag).received;
            const bool ends = ends_epoch || (succeeded ? own_lock && shape == Shape::unlock : pending_lock);
            if (ends) held_->remove_handle(*handle);
            return ends;
        });
    }

  private:
    static bool expects(const Handle& handle, std::int32_t tag) {
        return handle.kind == HandleKind::epoch && handle.receive_tag == tag;
    }
    Handle* add(HandleKind kind) {
        Handle* handle = held_->add_handle(
            {.kind = kind, .call = call_.record.call, .path = call_.record.path, .scope = window_.number});
        if (handle != nullptr) {
            handles_.push_back(handle);
        } else {
            window_.flags |= Scope::uncounted;
        }
        return handle;
    }
    void send(std::int32_t to, std::int32_t tag) {
        count_send(&held_->scopes.channel(window_, to, tag), call_.record.call, call_.record.path);
    }
    void expect(std::int32_t from, std::int32_t tag) {
        if (Handle* epoch = add(HandleKind::epoch)) {
            epoch->flags = Handle::active;
            epoch->source = from;
            epoch->receive_tag = tag;
        }
    }

    const Held& held_;
    const Recorded& call_;
    Scope& window_;
    std::vector<Handle*>& handles_;
};

void describe_lock(Recorded& call) {
    const Shape shape = call.row.shape;
    if (shape != Shape::lock && shape != Shape::unlock && shape != Shape::flush) return;
    call.record.peer =
        call.row.has(Arg::target) ? std::max(call.get<int>(Arg::target), format::no_peer) : format::any_peer;
    if (shape != Shape::lock) return;
    const bool exclusive = call.get<int>(Arg::lock_type) == call.abi.lock_exclusive;
    call.record.tag = (call.get<int>(Arg::assertion) & call.abi.mode_nocheck) != 0 ? format::lock_unchecked
                      : exclusive                                                  ? format::lock_exclusive
                                                                                   : format::lock_shared;
}

void synchronise(const Held& held, State& state, const Scope& window, const Synchronisation& call) noexcept {
    guarded([&] {
        state.one_sided.synchronise(held, window, call);
        const Shape shape = info(call.at.call).shape;
        const bool completes =
            shape != Shape::lock && shape != Shape::post && shape != Shape::access && shape != Shape::window_wait;
        // Once the call has returned, other ranks may write to a buffer that lies in a window.
        if (completes && !state.buffers.empty(held))
            state.buffers.complete_transfers(held, window.number, call.target, call.at);
    });
}

Synchronisation synchronisation_of(const Recorded& call, std::span<const std::int32_t> group) {
    return {.at = {call.record.call, call.record.path},
            .target = call.row.has(Arg::target) ? call.record.peer : format::any_peer,
            .exclusive = call.get<int>(Arg::lock_type) == call.abi.lock_exclusive,
            .group = group};
}

}  // namespace

void note_window(const Recorded& call, Word handle) {
    const Held held = call.hold();
    const Scope* window = call.state.scope_of(held, handle);
    if (window == nullptr) return;
    call.state.one_sided.open(
        held, *window, call.row.has(Arg::window_size) ? call.get<std::int64_t>(Arg::window_size) : -1,
        call.has_large_counts() ? call.get<std::int64_t>(Arg::offset_unit) : call.get<int>(Arg::offset_unit));
}

void note_fence(const Held& held, State& state, const Scope& window, const format::Record& fence) noexcept {
    synchronise(held, state, window,
                {.at = {fence.call, fence.path},
                 .no_precede = (fence.tag & format::fence_no_precede) != 0,
                 .no_succeed = (fence.tag & format::fence_no_succeed) != 0});
}

void note_free(const Held& held, State& state, const Scope& window, const format::Record& free) noexcept {
    synchronise(held, state, window, {.at = {free.call, free.path}});
}

void note_transfer(State& state, const Scope* window, const Transfer& transfer) noexcept {
    if (window == nullptr) return;
    guarded([&] {
        Held held = state.recorder.hold();
        state.one_sided.transfer(held, *window, transfer);
    });
}

void drop_epochs(const Held& held, State& state, const Scope& window) {
    state.one_sided.close(held, window);
    if (auto epochs = state.epochs(held).extract(&window)) {
        for (Handle* handle : epochs.mapped()) held->remove_handle(*handle);
    }
}

int wrap_window_sync(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    Recorded call(symbol, words, caller, admission);
    describe_lock(call);
    const bool poll = is_poll(symbol.call);
    Scope* window = call.set_scope(call.hold(), call.handle(Arg::window));
    std::vector<std::int32_t> group;
    if (window != nullptr && call.row.has(Arg::group)) guarded([&] { group = ranks_in_window(call); });
    {
        const Held held = call.hold();
        poll ? call.enter_poll(held) : call.enter(held);
        if (window != nullptr) guarded([&] { Epochs(held, call, *window).before(group); });
        if (window != nullptr) synchronise(held, call.state, *window, synchronisation_of(call, group));
    }

    const int result = call.forward();
    const bool fruitful = !poll || result != 0 || *call.get<int*>(Arg::flag) != 0;
    const Held held = call.hold();
    if (window != nullptr && fruitful) guarded([&] { Epochs(held, call, *window).after(result == 0); });
    if (window != nullptr && fruitful && call.row.shape == Shape::window_wait)
        call.state.one_sided.end_exposure(held, *window);
    poll ? call.leave_poll(held, result == 0, fruitful) : call.leave(result == 0);
    return result;
}

}  // namespace rollcall::mpi
