// The rarer turns of a request: a new or a shared handle, a wildcard, a full table, a cancel, a free or a failure.
#include "mpi/requests.h"

#include <algorithm>

#include "process/process.h"

namespace rollcall::mpi {
namespace {

void stop_counting(format::Scope* scope) {
    if (scope != nullptr) scope->flags |= format::Scope::uncounted;
}

bool is_receiving(const format::Handle& handle) {
    return handle.source != format::no_peer && (handle.flags & format::Handle::active) != 0;
}

// A receive is counted now, as its end will not be known for what it is. The counts are right again once every
// unlisted request has ended.
void leave_unlisted(const Held& held, const Abi& abi, const format::Handle& made, format::Scope* scope) {
    held->header.flags |= format::Header::requests_left;
    if (made.flags == format::Handle::persistent) return stop_counting(scope);
    ++held->header.unlisted_requests;
    if (scope != nullptr && made.source != format::no_peer) count_receive(held, *scope, abi, made, 0);
}

}  // namespace

Requests::Request* Requests::live(Word key) const {
    Request* request = known_.find(key);
    return request != nullptr && !request->has_ended() ? request : nullptr;
}

void Requests::add_slowly(const Held& held, Word key, const format::Handle& made, format::Scope* scope,
                          const Counters& channels) {
    if (key == abi_.request_null) return;
    std::uint32_t others = 0;
    bool shared = false;
    Request* request = known_.find(key);
    if (request != nullptr && !request->has_ended()) {
        const format::Handle& same = *request->handle;
        if (held->threads.all().size() > 1 && held->threads.another_awaits(*this_thread.thread, key)) {
            // That thread's wait has just completed the request that had this handle, and is about to say so.
            shared = request->is_shared = request->is_unusual = true;
            // Either wait may be the first to say so, and bring the other's status.
            if (is_wildcard(same) || is_wildcard(made)) {
                stop_counting(request->live_scope());
                stop_counting(scope);
            }
            request = nullptr;
        } else if (same.source == format::no_peer && same.path == made.path && same.scope == made.scope) {
            // MPI gives one handle to every send that has already finished, and some libraries never wait for those.
            // Only the latest path's are kept, since a wait cannot be told to be for any other.
            others = request->others + 1;
        } else {
            if (is_receiving(same)) stop_counting(request->live_scope());
            wildcards_ -= is_wildcard(same) ? 1 : 0;
        }
    }
    if (request == nullptr) request = new_entry(held, key);
    if (request == nullptr) return leave_unlisted(held, abi_, made, scope);
    *request->handle = made;
    request->handle->request = key;
    wildcards_ += is_wildcard(made) ? 1 : 0;
    shared = shared || request->is_shared;
    *request = {request->handle, scope, channels, others, shared, others > 0 || shared || is_wildcard(made)};
}

Requests::Request* Requests::new_entry(const Held& held, Word key) {
    if (entries_until_drop_-- == 0) drop_ended(held);
    format::Handle* handle = held->add_handle({});
    Request* request = handle != nullptr ? known_.insert(key, {.handle = handle}) : nullptr;
    if (request == nullptr && handle != nullptr) held->remove_handle(*handle);
    return request;
}

// The table may double before this is done again, so each entry bears a fixed share of its cost.
void Requests::drop_ended(const Held& held) {
    constexpr std::size_t least_between = 256;
    std::size_t living = 0;
    known_.erase_if([&](const Request& request) {
        if (request.has_ended()) held->remove_handle(*request.handle);
        living += request.has_ended() ? 0 : 1;
        return request.has_ended();
    });
    entries_until_drop_ = std::max(std::min(living, held->handles.room() / 2), least_between);
}

void Requests::end(const Held& held, Request& request) {
    wildcards_ -= is_wildcard(*request.handle) ? 1 : 0;
    request.handle->kind = format::HandleKind::unused;
    request.handle->flags = 0;
    request.is_unusual = false;
    if (!request.is_shared) return;
    held->remove_handle(*request.handle);
    known_.erase(&request);
}

bool Requests::complete(const Held& held, Word key, Word status) {
    Request* request = live(key);
    if (request == nullptr) {
        if (held->header.unlisted_requests > 0 && --held->header.unlisted_requests == 0) entries_until_drop_ = 0;
        return true;
    }
    if (request->others > 0) {
        --request->others;
        return true;
    }
    format::Handle& handle = *request->handle;
    if ((handle.flags & format::Handle::active) == 0) return false;
    if (format::Scope* scope = request->live_scope(); scope != nullptr && handle.source != format::no_peer) {
        // The status of a combined send and receive is not reliably that of the receive.
        count_receive(held, *scope, abi_, handle, handle.destination == format::no_peer ? status : 0);
    }
    (handle.flags & format::Handle::persistent) != 0 ? finish(handle, handle.flags) : end(held, *request);
    return true;
}

void Requests::start_unusual(const Held& held, const Request& request, CallAt by) {
    const format::Handle& handle = *request.handle;
    has_started_buffered_ = has_started_buffered_ || handle.call == Call::Bsend_init;
    // A shared entry may be that of another thread's request, and a wait that was left has marked its own cancelled.
    if ((handle.flags & (format::Handle::active | format::Handle::cancelled)) == format::Handle::active &&
        !request.is_shared)
        note_misuse(held, format::LapseKind::started_twice, by, handle);
}

void Requests::rename(const Held& held, Word before, Word now) {
    Request* old = live(before);
    if (old == nullptr || before == now) return;
    const Request kept = *old;
    const format::Handle made = *old->handle;
    end(held, *old);
    add_slowly(held, now, made, kept.scope, kept.channels);
}

format::ScopeNumber Requests::cancel(const Held& /*held*/, Word key) {
    const Request* request = live(key);
    if (request == nullptr) return format::ScopeNumber::none;
    // Whether it succeeds or not, the counts can no longer prove anything.
    request->handle->flags |= format::Handle::cancelled;
    stop_counting(request->live_scope());
    return request->handle->scope;
}

format::ScopeNumber Requests::free(const Held& held, Word key, CallAt by) {
    Request* request = live(key);
    const format::ScopeNumber scope = request != nullptr ? request->handle->scope : format::ScopeNumber::none;
    if (request == nullptr || request->others > 0) {
        complete(held, key, 0);
        return scope;
    }
    // A freed receive still takes a message, at a time nobody learns.
    if (is_receiving(*request->handle)) {
        stop_counting(request->live_scope());
        if (by && !request->is_shared &&
            (request->handle->flags & (format::Handle::cancelled | format::Handle::seen_complete)) == 0)
            note_misuse(held, format::LapseKind::receive_freed, by, *request->handle);
    }
    end(held, *request);
    return scope;
}

void Requests::note_misuse(const Held& held, format::LapseKind kind, CallAt by, const format::Handle& request) {
    note_lapse(held, kind, by, {request.call, request.path}, {.serial = held->header.calls + 1});
}

void Requests::note_overwritten(const Held& /*held*/, Word key, format::PathIndex by) {
    const Request* request = live(key);
    if (request != nullptr && request->handle->overwritten_at == format::PathIndex::unknown)
        request->handle->overwritten_at = by;
}

void Requests::fail(const Held& held, Word key, bool gone) {
    const Request* request = live(key);
    if (request == nullptr) return;
    stop_counting(request->live_scope());
    if (gone) {
        free(held, key);
    } else if ((request->handle->flags & format::Handle::persistent) != 0) {
        complete(held, key, 0);
    }
}

bool Requests::see_complete(const Held& /*held*/, Word key) {
    const Request* request = live(key);
    if (request == nullptr || (request->handle->flags & format::Handle::seen_complete) != 0) return false;
    request->handle->flags |= format::Handle::seen_complete;
    return true;
}

}  // namespace rollcall::mpi
