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

// Where a call's messages go to and come from.
struct Ends {
    std::int32_t destination = format::no_peer;
    std::int32_t send_tag = 0;
    std::int32_t source = format::no_peer;
    std::int32_t receive_tag = 0;
};

[[gnu::always_inline]] inline bool is_wildcard(std::int32_t source, std::int32_t tag) {
    return source == format::any_peer || (source != format::no_peer && tag == format::any_tag);
}

// A send counts from before it starts and a receive from after it ends, so a message in flight never looks lost.
[[gnu::always_inline]] inline void count_send(const Held& held, format::Scope* scope, std::int32_t destination,
                                              std::int32_t tag, Call call, format::PathIndex path) {
    if (scope == nullptr || destination < 0) return;
    format::Channel& channel = held->scopes.channel(*scope, destination, tag);
    ++channel.sent;
    channel.last_send = call;
    channel.last_send_path = path;
}

[[gnu::always_inline]] inline void count_receive(const Held& held, format::Scope& scope, std::int32_t source,
                                                 std::int32_t tag) {
    if (source < 0 || tag < 0) [[unlikely]] {
        scope.flags |= format::Scope::uncounted;
    } else {
        ++held->scopes.channel(scope, source, tag).received;
    }
}

// For a wildcard, whose sender and tag only its status gives.
inline void count_receive(const Held& held, format::Scope& scope, const Abi& abi, Word status) {
    const auto field = [status](std::size_t offset) { return *reinterpret_cast<const int*>(status + offset); };
    count_receive(held, scope, peer_index(abi, &scope, field(abi.status_source)), field(abi.status_tag));
}

}  // namespace rollcall::mpi
