// Names the other end of a message as the log does, and counts the message.
#pragma once

#include "mpi/abi.h"
#include "recorder/recorder.h"

namespace rollcall::mpi {

// A rank in MPI's terms as a position in the scope's members, of which an intercommunicator lists both groups.
[[gnu::always_inline]] inline std::int32_t peer_index(const Abi& abi, const format::Scope* scope, int rank) {
    if (rank < 0) [[unlikely]] {
        return rank == abi.any_source ? format::any_peer : format::no_peer;
    }
    if (scope == nullptr) return rank;
    const format::Members& members = scope->members;
    return members.self < members.second_group ? rank + members.second_group : rank;
}

// How many ranks a message can name: those of the other group, on an intercommunicator.
inline std::uint32_t peer_count(const format::Members& members) {
    return members.self < members.second_group || members.second_group == 0 ? members.size - members.second_group
                                                                            : members.second_group;
}

// Where a call's messages go to and come from, and how long they are.
struct Ends {
    std::int32_t destination = format::no_peer;
    std::int32_t send_tag = 0;
    std::int32_t source = format::no_peer;
    std::int32_t receive_tag = 0;
    std::int64_t send_count = 0;
    std::int64_t receive_count = 0;

    bool operator==(const Ends&) const = default;
};

// Where they are counted. Null where there is no message, or it is a wildcard's.
struct Counters {
    format::Channel* out = nullptr;
    format::Channel* in = nullptr;
};

[[gnu::always_inline]] inline format::Channel* channel_of(const Held& held, format::Scope* scope, std::int32_t peer,
                                                          std::int32_t tag) {
    return scope != nullptr && peer >= 0 && tag >= 0 ? &held->scopes.channel(*scope, peer, tag) : nullptr;
}

[[gnu::always_inline]] inline bool is_wildcard(const format::Handle& receive) {
    return receive.source == format::any_peer ||
           (receive.receive_tag == format::any_tag && receive.source != format::no_peer);
}

// A send counts from before it starts and a receive from after it ends, so a message in flight never looks lost.
[[gnu::always_inline]] inline void count_send(format::Channel* channel, Call call, format::PathIndex path) {
    if (!usually(channel != nullptr)) return;
    ++channel->sent;
    channel->last_send = call;
    channel->last_send_path = path;
}

// False if there is no such channel, or it has gone with its communicator.
[[gnu::always_inline]] inline bool count_receive(format::Channel* channel, format::ScopeNumber scope) {
    if (!usually(channel != nullptr) || !usually(channel->scope == scope)) return false;
    ++channel->received;
    return true;
}

// Only its status gives a wildcard's sender and tag. `status` is 0 if there is none.
inline void count_receive(const Held& held, format::Scope& scope, const Abi& abi, const format::Handle& receive,
                          Word status) {
    const auto field = [status](std::size_t offset) { return *reinterpret_cast<const int*>(status + offset); };
    format::Channel* channel =
        is_wildcard(receive) && status != 0
            ? channel_of(held, &scope, peer_index(abi, &scope, field(abi.status_source)), field(abi.status_tag))
            : channel_of(held, &scope, receive.source, receive.receive_tag);
    if (!count_receive(channel, scope.number)) scope.flags |= format::Scope::uncounted;
}

}  // namespace rollcall::mpi
