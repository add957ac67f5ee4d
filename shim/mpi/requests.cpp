// Follows requests from the call that makes them to the one that completes them.
#include <memory>
#include <new>

#include "mpi/invocation.h"

namespace rollcall::mpi {
namespace {

using format::Handle;
using format::Scope;

// On the stack unless there are many.
class Scratch {
  public:
    // Null if there is no memory.
    Word* words(std::size_t count) {
        if (count <= few_.size()) return few_.data();
        many_.reset(new (std::nothrow) Word[count]);
        return many_.get();
    }

  private:
    std::array<Word, 192> few_;
    std::unique_ptr<Word[]> many_;
};

bool is_wildcard(const Handle& request) {
    return request.source == format::any_peer ||
           (request.source != format::no_peer && request.receive_tag == format::any_tag);
}

struct Status {
    Word array;
    std::size_t index;
};

// Needs the lock. Without a status, a wildcard's message cannot be counted.
void complete(Recorded& call, Word key, std::optional<Status> status, bool freed = false) {
    Request* request = call.state.requests.find(key);
    if (request == nullptr) return;
    Handle& handle = *request->handle;
    if (request->others > 0) {
        --request->others;
        handle.waiter = 0;
        return;
    }
    Scope* scope = request->live_scope();
    if (scope != nullptr && (handle.flags & Handle::active) != 0 && handle.source != format::no_peer) {
        std::int32_t source = handle.source;
        std::int32_t tag = handle.receive_tag;
        // The status of a combined send and receive is not reliably that of the receive.
        if (is_wildcard(handle) && status && handle.destination == format::no_peer) {
            const Abi& abi = call.abi;
            source = peer_index(abi, scope, abi.status_field(status->array, status->index, abi.status_source));
            tag = abi.status_field(status->array, status->index, abi.status_tag);
        }
        // A freed receive still takes a message, at a time nobody learns.
        if (source < 0 || tag < 0 || freed) {
            scope->flags |= Scope::uncounted;
        } else {
            ++call.recorder.scopes.channel(*scope, source, tag).received;
        }
    }
    handle.flags &= Handle::persistent;
    if (handle.flags == 0 || freed) {
        call.recorder.remove_handle(handle);
        call.state.requests.erase(request);
    }
}

// Needs the lock. For requests whose end nobody will learn.
void forget(Recorded& call, Word key, Request& request) {
    request.others = 0;
    complete(call, key, std::nullopt, true);
}

// Needs the lock. Marks the requests as awaited, and says whether one needs its status.
bool mark_awaited(Recorded& call, std::span<const Word> keys) {
    const format::Thread& thread = *call.local.thread;
    bool wildcards = false;
    for (const Word key : keys) {
        if (key == call.abi.request_null) continue;
        const Request* request = call.state.requests.find(key);
        if (request == nullptr) {
            ++call.record.tag;  // requests that the log knows nothing of
        } else if ((request->handle->flags & Handle::active) != 0) {
            request->handle->waiter = call.record.thread + 1;
            request->handle->waited_at = static_cast<std::uint32_t>(thread.progress);
            wildcards = wildcards || is_wildcard(*request->handle);
            ++call.record.bytes;
        }
    }
    return wildcards;
}

// Needs the lock. Returns whether anything was completed.
bool complete_returned(Recorded& call, std::span<const Word> keys) {
    if (call.has('?') && *call.pointer<int>('?') == 0) return false;
    if (call.signature.shape == Shape::inspect) {
        Request* request = call.state.requests.find(keys[0]);
        if (request == nullptr || (request->handle->flags & Handle::seen_complete) != 0) return false;
        request->handle->flags |= Handle::seen_complete;
        return true;
    }
    const bool all = call.signature.shape == Shape::wait_all;
    const int count = all ? static_cast<int>(keys.size()) : call.has('j') ? *call.pointer<int>('j') : 1;
    const bool has_status = call.word('S') != call.abi.status_ignore;
    bool any = false;
    for (int at = 0; at < count; ++at) {
        const auto index = static_cast<std::size_t>(all ? at : call.pointer<int>('i')[at]);
        if (index >= keys.size() || keys[index] == call.abi.request_null) continue;
        complete(call, keys[index], has_status ? std::optional(Status{call.word('S'), std::size_t(at)}) : std::nullopt);
        any = true;
    }
    return any && call.record.bytes + call.record.tag > 0;
}

// Needs the lock. After an error it is not known which messages arrived.
void complete_failed(Recorded& call, std::span<const Word> keys) {
    for (std::size_t at = 0; at < keys.size() && call.has('Q'); ++at) {
        const Request* request = call.state.requests.find(keys[at]);
        if (request == nullptr) continue;
        if (Scope* scope = request->live_scope()) scope->flags |= Scope::uncounted;
        const bool gone = call.abi.handle_at(call.word('Q'), at) != keys[at];
        if (gone || (request->handle->flags & Handle::persistent) != 0) complete(call, keys[at], std::nullopt, gone);
    }
}

std::size_t request_count(const Recorded& call) {
    if (call.has('Q') && call.word('Q') == 0) return 0;
    return call.has('k') ? std::max(call.integer('k'), 0) : 1;
}

}  // namespace

Handle* Recorded::add_request(Scope* scope) {
    const Word key = abi.handle_at(word(has('p') ? 'p' : 'q'));
    if (key == abi.request_null) return nullptr;
    // MPI gives one handle to every send that has already finished, and some libraries never wait for those. Only the
    // latest line's are kept, since a wait cannot be told to be for any other. A request that is awaited may instead
    // have just been completed by another thread, which is about to say so.
    if (Request* same = state.requests.find(key); same != nullptr && same->handle->waiter == 0) {
        const bool sends_only = same->handle->source == format::no_peer;
        if (sends_only && same->handle->site == record.site && same->handle->call == record.call &&
            same->live_scope() == scope) {
            ++same->others;
            return same->handle;
        }
        forget(*this, key, *same);
    }
    Handle* handle = recorder.add_handle(format::HandleKind::request, record);
    if (handle == nullptr) {
        if (scope != nullptr) scope->flags |= Scope::uncounted;
        return nullptr;
    }
    handle->flags = has('p') ? Handle::persistent : Handle::active;
    handle->position = record.position;
    state.requests.insert(key, {handle, scope});
    return handle;
}

int record_wait(Recorded& call) {
    // MPI overwrites the handles that it completes.
    const std::size_t count = request_count(call);
    Scratch copy;
    Word* words = copy.words(count);
    if (words == nullptr) {
        stop_recording("out of memory");
        return call.forward();
    }
    const std::span keys(words, count);
    for (std::size_t at = 0; at < count; ++at) {
        keys[at] = call.has('Q') ? call.abi.handle_at(call.word('Q'), at) : call.abi.handle(call.word_at(0));
    }
    const bool poll = call.signature.poll;
    bool wildcards = false;
    {
        const auto held = call.recorder.hold();
        poll ? call.guard.enter_poll() : call.guard.enter();
        wildcards = mark_awaited(call, keys);
    }
    Scratch statuses;
    if (wildcards && call.has('S') && call.word('S') == call.abi.status_ignore) {
        if (Word* own = statuses.words(3 * count)) call.word('S') = reinterpret_cast<Word>(own);
    }

    const int result = call.forward();
    if (result != 0) call.note_failure(result);
    const auto held = call.recorder.hold();
    bool fruitful = true;
    if (result == 0) {
        fruitful = complete_returned(call, keys);
    } else {
        complete_failed(call, keys);
    }
    poll ? call.guard.leave_poll(result, fruitful) : call.guard.leave(result);
    return result;
}

int record_request_change(Recorded& call) {
    {
        const auto held = call.recorder.hold();
        for (std::size_t at = 0; at < request_count(call); ++at) {
            const Word key = call.abi.handle_at(call.word('Q'), at);
            const Request* request = call.state.requests.find(key);
            if (request == nullptr) continue;
            Handle& handle = *request->handle;
            Scope* scope = request->live_scope();
            call.record.scope = handle.scope;
            if (call.signature.shape == Shape::start) {
                handle.flags |= Handle::active;
                ++handle.starts;
                count_send(call.recorder, scope, handle);
            } else if (call.signature.shape == Shape::cancel) {
                // Whether it succeeds or not, the counts can no longer prove anything.
                handle.flags |= Handle::cancelled;
                if (scope != nullptr) scope->flags |= Scope::uncounted;
            } else {
                complete(call, key, std::nullopt, true);
            }
        }
        call.guard.enter();
    }
    return call.leave(call.forward());
}

}  // namespace rollcall::mpi
