// One-sided synchronisation between pairs of ranks: locks, and post, start, complete and wait.
//
// A post and a complete each count as a message, so that waiting for one is proved like waiting for any other.
#include <algorithm>

#include "mpi/invocation.h"
#include "mpi/query.h"

namespace rollcall::mpi {
namespace {

using format::Handle;
using format::HandleKind;
using format::Scope;

std::vector<std::int32_t> ranks_in_window(const Recorded& call) {
    Word window_group = 0;
    if (call.handle('G') == 0 || query::win_get_group(call.handle('w'), &window_group) != 0) return {};
    std::vector<std::int32_t> ranks = translate_group(call.handle('G'), window_group);
    query::group_free(&window_group);
    std::erase_if(ranks, [](std::int32_t rank) { return rank < 0; });
    return ranks;
}

// One window's locks and open epochs. Everything here needs the lock.
class Epochs {
  public:
    Epochs(Recorded& call, Scope& window) : call_(call), window_(window), handles_(call.state.epochs[&window]) {}

    void before(std::span<const std::int32_t> group) {
        switch (call_.signature.shape) {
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
                return await(format::post_tag);
            case Shape::complete:
                for (const Handle* epoch : handles_) {
                    if (expects(*epoch, format::post_tag)) send(epoch->source, format::complete_tag);
                }
                return await(format::post_tag);
            case Shape::window_wait:
                return await(format::complete_tag);
            default:
                return;
        }
    }

    void after(bool succeeded) {
        const Shape shape = call_.signature.shape;
        if (!succeeded) window_.flags |= Scope::uncounted;
        window_.flags &= ~Scope::transferring;
        std::erase_if(handles_, [&](Handle* handle) {
            const bool own_lock = handle->kind == HandleKind::lock && handle->destination == call_.record.peer;
            const bool pending_lock = own_lock && shape == Shape::lock && (handle->flags & Handle::active) == 0;
            if (pending_lock && succeeded) handle->flags |= Handle::active;
            const bool ends_epoch =
                succeeded && ((shape == Shape::complete && expects(*handle, format::post_tag)) ||
                              (shape == Shape::window_wait && expects(*handle, format::complete_tag)));
            if (ends_epoch) ++call_.recorder.scopes.channel(window_, handle->source, handle->receive_tag).received;
            const bool ends = ends_epoch || (succeeded ? own_lock && shape == Shape::unlock : pending_lock);
            if (ends) call_.recorder.remove_handle(*handle);
            return ends;
        });
    }

  private:
    static bool expects(const Handle& handle, std::int32_t tag) {
        return handle.kind == HandleKind::epoch && handle.receive_tag == tag;
    }
    Handle* add(HandleKind kind) {
        Handle* handle = call_.recorder.add_handle(kind, call_.record);
        if (handle != nullptr) {
            handles_.push_back(handle);
        } else {
            window_.flags |= Scope::uncounted;
        }
        return handle;
    }
    void send(std::int32_t to, std::int32_t tag) {
        count_send(call_.recorder, &window_,
                   {.call = call_.record.call, .site = call_.record.site, .destination = to, .send_tag = tag});
    }
    void expect(std::int32_t from, std::int32_t tag) {
        if (Handle* epoch = add(HandleKind::epoch)) {
            epoch->flags = Handle::active;
            epoch->source = from;
            epoch->receive_tag = tag;
        }
    }
    void await(std::int32_t tag) {
        for (Handle* epoch : handles_) {
            if (!expects(*epoch, tag)) continue;
            epoch->waiter = call_.record.thread + 1;
            epoch->waited_at = static_cast<std::uint32_t>(call_.local.thread->progress);
        }
    }

    Recorded& call_;
    Scope& window_;
    std::vector<Handle*>& handles_;
};

}  // namespace

void drop_epochs(State& state, const Scope& window) {
    if (auto epochs = state.epochs.extract(&window)) {
        for (Handle* handle : epochs.mapped()) state.process.recorder.remove_handle(*handle);
    }
}

int record_window_sync(Recorded& call) {
    format::Record& record = call.record;
    const Shape shape = call.signature.shape;
    if (shape == Shape::lock || shape == Shape::unlock || shape == Shape::flush) {
        record.peer = call.has('d') ? std::max(call.integer('d'), format::no_peer) : format::any_peer;
    }
    if (shape == Shape::lock) {
        const bool exclusive = call.has('x') && call.integer('x') == call.abi.lock_exclusive;
        record.tag = (call.integer('a') & call.abi.mode_nocheck) != 0 ? format::lock_unchecked
                     : exclusive                                      ? format::lock_exclusive
                                                                      : format::lock_shared;
    }
    Scope* window = nullptr;
    {
        const auto held = call.recorder.hold();
        window = call.find_scope();
    }
    const bool poll = call.signature.poll;
    guarded([&] {
        const auto group = window != nullptr && call.has('G') ? ranks_in_window(call) : std::vector<std::int32_t>();
        const auto held = call.recorder.hold();
        poll ? call.guard.enter_poll() : call.guard.enter();
        if (window != nullptr) Epochs(call, *window).before(group);
    });

    const int result = call.forward();
    if (result != 0) call.note_failure(result);
    const bool fruitful = !poll || result != 0 || *call.pointer<int>('?') != 0;
    const auto held = call.recorder.hold();
    if (window != nullptr && fruitful) guarded([&] { Epochs(call, *window).after(result == 0); });
    poll ? call.guard.leave_poll(result, fruitful) : call.guard.leave(result);
    return result;
}

}  // namespace rollcall::mpi
