// Follows requests from the call that makes them to the one that completes them.
#pragma once

#include "mpi/peers.h"
#include "process/process.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

// Each is known by MPI's handle for it.
class Requests {
  public:
    Requests(const Abi& abi, std::size_t most) : abi_(abi), known_(most) {}

    // `origin` is the call that has just made the request.
    [[gnu::always_inline]] void add(const Held& held, Word key, const format::Record& origin, format::Scope* scope,
                                    format::Handle::Flag flag, const Ends& ends) {
        if (key == abi_.request_null) return;
        const format::Handle wanted{.kind = format::HandleKind::request,
                                    .flags = flag,
                                    .call = origin.call,
                                    .path = origin.path,
                                    .scope = origin.scope,
                                    .destination = ends.destination,
                                    .send_tag = ends.send_tag,
                                    .source = ends.source,
                                    .receive_tag = ends.receive_tag,
                                    .position = origin.position,
                                    .request = key};
        wildcards_ += is_wildcard(ends.source, ends.receive_tag) ? 1 : 0;
        if (Request* same = known_.find(key); same != nullptr && !is_ending_elsewhere(held, key)) {
            // MPI gives one handle to every send that has already finished, and some libraries never wait for those.
            // Only the latest path's are kept, since a wait cannot be told to be for any other.
            format::Handle& handle = *same->handle;
            if (handle.source != format::no_peer) [[unlikely]] {
                end_unseen(*same);
            }
            const bool repeats = handle.source == format::no_peer && handle.path == origin.path &&
                                 handle.call == origin.call && handle.scope == origin.scope;
            *same = {&handle, scope, repeats ? same->others + 1 : 0};
            handle = wanted;
            return;
        }
        format::Handle* handle = held->add_handle(wanted);
        if (handle == nullptr || known_.insert(key, {handle, scope}) == nullptr) [[unlikely]] {
            leave_unlisted(held, handle, scope, flag, ends.source, ends.receive_tag);
        }
    }

    // `status` is 0 if there is none. False if the request was not active.
    [[gnu::always_inline]] bool complete(const Held& held, Word key, Word status) {
        Request* request = known_.find(key);
        if (request == nullptr) {
            held->header.unlisted_requests -= held->header.unlisted_requests > 0 ? 1 : 0;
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
            if (is_wildcard(handle.source, handle.receive_tag) && status != 0 && handle.destination == format::no_peer) {
                count_receive(held, *scope, abi_, status);
            } else {
                count_receive(held, *scope, handle.source, handle.receive_tag);
            }
        }
        handle.flags &= format::Handle::persistent;
        if (handle.flags == 0) remove(held, *request);
        return true;
    }

    // These three return the request's scope.
    [[gnu::always_inline]] format::ScopeNumber start(const Held& held, Word key) {
        const Request* request = known_.find(key);
        if (request == nullptr) return format::ScopeNumber::none;
        format::Handle& handle = *request->handle;
        handle.flags |= format::Handle::active;
        ++handle.starts;
        count_send(held, request->live_scope(), handle.destination, handle.send_tag, handle.call, handle.path);
        return handle.scope;
    }
    format::ScopeNumber cancel(const Held& held, Word key);
    format::ScopeNumber free(const Held& held, Word key);

    // A wait has failed, so it is not known which messages arrived. `gone`: MPI has freed the request.
    void fail(const Held& held, Word key, bool gone);
    // True the first time that MPI_Request_get_status finds it complete.
    bool see_complete(const Held& held, Word key);

    // Whether a wait may need statuses that the program has no use for.
    [[nodiscard]] bool has_wildcards(const Held& /*held*/) const { return wildcards_ > 0; }

  private:
    struct Request {
        format::Handle* handle = nullptr;
        format::Scope* scope = nullptr;
        std::uint64_t others = 0;  // from the same path, to which MPI gave the same handle

        // A request may outlive its communicator, and so the communicator's place in the table.
        [[nodiscard]] format::Scope* live_scope() const {
            return scope != nullptr && scope->number == handle->scope ? scope : nullptr;
        }
    };

    // Another thread's wait may have just completed the request that had this handle, and be about to say so.
    [[gnu::always_inline]] static bool is_ending_elsewhere(const Held& held, Word key) {
        return held->threads.all().size() > 1 && held->threads.another_awaits(*this_thread.thread, key);
    }
    [[gnu::always_inline]] void remove(const Held& held, Request& request) {
        wildcards_ -= is_wildcard(request.handle->source, request.handle->receive_tag) ? 1 : 0;
        held->remove_handle(*request.handle);
        known_.erase(&request);
    }
    void end_unseen(const Request& request);
    void leave_unlisted(const Held& held, format::Handle* handle, format::Scope* scope, format::Handle::Flag flag,
                        std::int32_t source, std::int32_t tag);

    const Abi& abi_;
    WordMap<Request> known_;
    std::size_t wildcards_ = 0;
};

}  // namespace rollcall::mpi
