// Sends, receives and probes. A send counts from before it starts and a receive from after it ends, so a message
// in flight never looks lost.
#include "mpi/invocation.h"

namespace rollcall::mpi {

using format::Scope;

void count_send(Recorder& recorder, Scope* scope, const format::Handle& request) {
    if (scope == nullptr || request.destination < 0) return;
    count_send(recorder.scopes.channel(*scope, request.destination, request.send_tag), request.call, request.site);
}

int record_message(Recorded& call) {
    format::Record& record = call.record;
    const Abi& abi = call.abi;
    const bool poll = call.signature.poll;
    const bool deferred = call.signature.deferred;
    std::int32_t source = format::no_peer;
    std::int32_t tag = 0;
    Scope* scope = nullptr;
    {
        const auto held = call.recorder.hold();
        scope = call.find_scope();
        if (call.has('d')) {
            record.peer = std::max(peer_index(abi, scope, call.integer('d')), format::no_peer);
            record.tag = call.integer('g');
            if (scope != nullptr && record.peer >= 0 && !call.has('p')) {
                count_send(call.recorder.scopes.channel(*scope, record.peer, record.tag), record.call, record.site);
            }
        }
        if (call.has('s')) {
            source = peer_index(abi, scope, call.integer('s'));
            tag = call.integer('h');
        }
        record.set_receive(source, tag);
        poll ? call.guard.enter_poll() : call.guard.enter();
    }

    const bool receives = source != format::no_peer && !deferred && call.signature.shape != Shape::probe;
    const bool wildcard = receives && (source == format::any_peer || tag == Abi::any_tag);
    std::array<Word, 4> own_status;  // NOLINT(cppcoreguidelines-pro-type-member-init): MPI fills it
    if (wildcard && call.word('S') == abi.status_ignore) call.word('S') = reinterpret_cast<Word>(own_status.data());

    const int result = call.forward();
    if (result != 0) [[unlikely]] {
        call.note_failure(result);
    }
    const bool fruitful = !poll || result != 0 || *call.pointer<int>('?') != 0;
    const auto held = call.recorder.hold();
    if (result != 0) [[unlikely]] {
        if (scope != nullptr) scope->flags |= Scope::uncounted;
    } else if (deferred) {
        if (format::Handle* request = call.add_request(scope)) {
            request->destination = record.peer;
            request->send_tag = record.tag;
            request->source = source;
            request->receive_tag = tag;
        }
    } else if (receives && fruitful && scope != nullptr) {
        if (wildcard) {
            source = peer_index(abi, scope, abi.status_field(call.word('S'), 0, abi.status_source));
            tag = abi.status_field(call.word('S'), 0, abi.status_tag);
        }
        ++call.recorder.scopes.channel(*scope, source, tag).received;
    }
    poll ? call.guard.leave_poll(result, fruitful) : call.guard.leave(result);
    return result;
}

}  // namespace rollcall::mpi
