// Follows requests from the call that makes them to the one that completes them.
#pragma once

#include <cstring>

#include "mpi/lapses.h"
#include "mpi/peers.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

// Each is known by MPI's handle for it. MPI soon gives that handle out again, so an entry stays when its request ends.
class Requests {
  public:
    using Hint = WordMap<Word>::Hint;

    Requests(const Abi& abi, std::size_t most) : abi_(abi), known_(most, 512) {}

    template <bool receives>
    [[gnu::always_inline]] void add(const Held& held, Word key, const format::Handle& made, format::Scope* scope,
                                    const Counters& channels, Hint& hint) {
        Request* request = known_.find_at_home(key, hint);
        const bool takes_any = receives && !usually(channels.in != nullptr) && is_wildcard(made);
        if (request == nullptr || !request->has_ended() || takes_any) [[unlikely]] {
            return add_slowly(held.lent(), key, made, scope, channels);
        }
        // Not by assignment, which GCC may turn into a call.
        constexpr std::size_t piece = 16;
        static_assert(offsetof(format::Handle, request) == 3 * piece);
        format::Handle* handle = request->handle;
        for (std::size_t at = 0; at < 3 * piece; at += piece) {
            std::memcpy(reinterpret_cast<std::byte*>(handle) + at, reinterpret_cast<const std::byte*>(&made) + at,
                        piece);
        }
        handle->request = key;
        request->scope = scope;
        request->channels = channels;
    }

    // `status` is 0 if there is none. False if the request was not active. MPI has accepted the handle.
    bool complete(const Held& held, Word key, Word status);
    // The same for most requests. For any other it returns false, and changes nothing.
    [[gnu::always_inline]] bool complete_quickly(const Held& /*held*/, Word key, Hint& hint) {
        const Request* request = known_.find_at_home(key, hint);
        if (request == nullptr || !usually(!request->is_unusual)) return false;
        format::Handle& handle = *request->handle;
        const std::uint8_t flags = handle.flags;
        if (!usually((flags & format::Handle::active) != 0)) return false;
        if (usually(handle.source != format::no_peer) && !count_receive(request->channels.in, handle.scope))
            return false;
        finish(handle, flags);
        return true;
    }

    // These three return the request's scope.
    [[gnu::always_inline]] format::ScopeNumber start(const Held& held, Word key, CallAt by) {
        const Request* request = known_.find(key);
        if (request == nullptr || request->has_ended()) return format::ScopeNumber::none;
        format::Handle& handle = *request->handle;
        if ((handle.flags & format::Handle::active) != 0 || handle.call == Call::Bsend_init) [[unlikely]] {
            start_unusual(held.lent(), *request, by);
        }
        handle.flags |= format::Handle::active;
        ++handle.starts;
        format::Channel* out = request->channels.out;
        if (out != nullptr && out->scope == handle.scope) count_send(out, handle.call, handle.path);
        return handle.scope;
    }
    // Open MPI gives a buffered send a new handle if it is started while its last message is still on its way.
    [[nodiscard]] bool may_rename(const Held& /*held*/) const { return has_started_buffered_; }
    void rename(const Held& held, Word before, Word now);
    format::ScopeNumber cancel(const Held& held, Word key);
    format::ScopeNumber free(const Held& held, Word key, CallAt by = {});

    // A call has stored a new request in the variable that held this one. The program may have a copy.
    void note_overwritten(const Held& held, Word key, format::PathIndex by);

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
        Counters channels;
        std::uint32_t others = 0;  // from the same path, to which MPI gave the same handle
        bool is_shared = false;    // another entry has the same handle, so this one must go when it ends
        bool is_unusual = false;   // either of those, or a wildcard

        [[nodiscard]] bool has_ended() const { return handle->kind == format::HandleKind::unused; }
        // A request may outlive its communicator, and so the communicator's place in the table.
        [[nodiscard]] format::Scope* live_scope() const {
            return scope != nullptr && scope->number == handle->scope ? scope : nullptr;
        }
    };

    [[gnu::always_inline]] static void finish(format::Handle& handle, std::uint8_t flags) {
        handle.flags = flags & format::Handle::persistent;
        if (usually((flags & format::Handle::persistent) == 0)) handle.kind = format::HandleKind::unused;
    }
    // `by` is about to be logged.
    [[gnu::cold]] static void note_misuse(const Held& held, format::LapseKind kind, CallAt by,
                                          const format::Handle& request);
    [[gnu::cold]] void start_unusual(const Held& held, const Request& request, CallAt by);
    // Null if it is unknown or has ended.
    [[nodiscard]] Request* live(Word key) const;
    void add_slowly(const Held& held, Word key, const format::Handle& made, format::Scope* scope,
                    const Counters& channels);
    Request* new_entry(const Held& held, Word key);
    void end(const Held& held, Request& request);
    void drop_ended(const Held& held);

    const Abi& abi_;
    WordMap<Request> known_;
    std::size_t wildcards_ = 0;
    bool has_started_buffered_ = false;
    std::size_t entries_until_drop_ = 0;
};

}  // namespace rollcall::mpi
