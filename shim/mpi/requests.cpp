// The rarer ends of a request: cancelled, freed, failed, or never listed.
#include "mpi/requests.h"

namespace rollcall::mpi {
namespace {

void stop_counting(format::Scope* scope) {
    if (scope != nullptr) scope->flags |= format::Scope::uncounted;
}

bool is_receiving(const format::Handle& handle) {
    return handle.source != format::no_peer && (handle.flags & format::Handle::active) != 0;
}

}  // namespace

format::ScopeNumber Requests::cancel(const Held& /*held*/, Word key) {
    const Request* request = known_.find(key);
    if (request == nullptr) return format::ScopeNumber::none;
    // Whether it succeeds or not, the counts can no longer prove anything.
    request->handle->flags |= format::Handle::cancelled;
    stop_counting(request->live_scope());
    return request->handle->scope;
}

format::ScopeNumber Requests::free(const Held& held, Word key) {
    Request* request = known_.find(key);
    const format::ScopeNumber scope = request != nullptr ? request->handle->scope : format::ScopeNumber::none;
    if (request == nullptr || request->others > 0) {
        complete(held, key, 0);
        return scope;
    }
    // A freed receive still takes a message, at a time nobody learns.
    if (is_receiving(*request->handle)) stop_counting(request->live_scope());
    remove(held, *request);
    return scope;
}

void Requests::fail(const Held& held, Word key, bool gone) {
    const Request* request = known_.find(key);
    if (request == nullptr) return;
    stop_counting(request->live_scope());
    if (gone) {
        free(held, key);
    } else if ((request->handle->flags & format::Handle::persistent) != 0) {
        complete(held, key, 0);
    }
}

bool Requests::see_complete(const Held& /*held*/, Word key) {
    const Request* request = known_.find(key);
    if (request == nullptr || (request->handle->flags & format::Handle::seen_complete) != 0) return false;
    request->handle->flags |= format::Handle::seen_complete;
    return true;
}

void Requests::end_unseen(const Request& request) {
    if (is_receiving(*request.handle)) stop_counting(request.live_scope());
    wildcards_ -= is_wildcard(request.handle->source, request.handle->receive_tag) ? 1 : 0;
}

// A receive is counted now, as its end will not be known for what it is. The counts are right again once every
// unlisted request has ended.
void Requests::leave_unlisted(const Held& held, format::Handle* handle, format::Scope* scope, format::Handle::Flag flag,
                              std::int32_t source, std::int32_t tag) {
    if (handle != nullptr) held->remove_handle(*handle);
    wildcards_ -= is_wildcard(source, tag) ? 1 : 0;
    held->header.flags |= format::Header::requests_left;
    if (flag == format::Handle::persistent) return stop_counting(scope);
    ++held->header.unlisted_requests;
    if (scope != nullptr && source != format::no_peer) count_receive(held, *scope, source, tag);
}

}  // namespace rollcall::mpi
