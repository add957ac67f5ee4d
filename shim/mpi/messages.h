// The bodies of sends, receives and probes, and of calls that wait for no rank that the logs could name.
#pragma once

#include <algorithm>

#include "mpi/recorded.h"

namespace rollcall::mpi {

template <Call which>
[[gnu::always_inline]] inline int record_message(Recorded<which>& call) {
    constexpr const CallInfo& row = info(which);
    constexpr bool receives_now = row.has(Arg::source) && !makes_request(which) && row.shape != Shape::probe;
    Ends ends;
    format::Scope* scope = nullptr;
    {
        const Held held = call.hold();
        scope = call.find_scope(held);
        if constexpr (row.has(Arg::destination)) {
            ends.destination = std::max(peer_index(call.abi, scope, call.integer(Arg::destination)), format::no_peer);
            ends.send_tag = call.integer(Arg::send_tag);
            if (!row.has(Arg::new_persistent_request)) {
                count_send(held, scope, ends.destination, ends.send_tag, which, call.record.path);
            }
        }
        if constexpr (row.has(Arg::source)) {
            ends.source = peer_index(call.abi, scope, call.integer(Arg::source));
            ends.receive_tag = call.integer(Arg::receive_tag);
        }
        call.record.peer = ends.destination;
        call.record.tag = ends.send_tag;
        call.record.set_receive(ends.source, ends.receive_tag);
        call.begin(held);
    }

    const bool wildcard = is_wildcard(ends.source, ends.receive_tag);
    [[maybe_unused]] std::array<Word, Abi::status_words> own_status;  // NOLINT(*-member-init): MPI fills it
    if constexpr (receives_now) {
        Word& status = call.word(Arg::status);
        if (wildcard && status == call.abi.status_ignore) status = reinterpret_cast<Word>(own_status.data());
    }
    const int result = call.forward();

    bool fruitful = true;
    if constexpr (is_poll(which)) fruitful = result != 0 || *call.integers(Arg::flag) != 0;
    const Held held = call.hold();
    if (result != 0) [[unlikely]] {
        if (scope != nullptr) scope->flags |= format::Scope::uncounted;
    } else if constexpr (!receives_now) {
        call.add_request(held, scope, ends);
    } else if (fruitful && scope != nullptr && ends.source != format::no_peer) {
        wildcard ? count_receive(held, *scope, call.abi, call.word(Arg::status))
                 : count_receive(held, *scope, ends.source, ends.receive_tag);
    }
    call.end(held, result, fruitful);
    return result;
}

// Independent I/O, one-sided transfers and matched receives.
template <Call which>
[[gnu::always_inline]] inline int record_local(Recorded<which>& call) {
    format::Scope* scope = nullptr;
    {
        const Held held = call.hold();
        scope = call.find_scope(held);
        call.enter(held);
    }
    const int result = call.forward();
    const Held held = call.hold();
    if (result == 0) {
        call.add_request(held, scope);
        if (info(which).has(Arg::window) && scope != nullptr) scope->flags |= format::Scope::transferring;
    }
    call.leave(held, result == 0);
    return result;
}

}  // namespace rollcall::mpi
