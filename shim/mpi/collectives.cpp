// Describes a collective by what the ranks must agree on, looking only at arguments that are significant here.
#include <algorithm>

#include "mpi/invocation.h"

namespace rollcall::mpi {
namespace {

using format::Scope;

Payload sent(Recorded& call) { return call.state.datatypes.payload(call.count('n'), call.handle('t')); }
Payload received(Recorded& call) { return call.state.datatypes.payload(call.count('m'), call.handle('u')); }
bool in_place(const Recorded& call, char buffer) { return call.word(buffer) == call.abi.in_place; }

std::int32_t reduction_number(const Recorded& call) {
    const auto& known = call.abi.reductions;
    const auto* found = std::ranges::find(known, call.handle('o'));
    return found != known.end() ? static_cast<std::int32_t>(found - known.begin()) + 1 : 0;
}

// A rank that both sends and receives must agree with itself too.
struct Sides {
    Payload agreed;
    std::optional<Payload> other = std::nullopt;
};

Sides sides(Recorded& call, const Scope& scope) {
    const bool is_root = call.record.peer == scope.members.self;
    const bool inter = scope.members.second_group != 0;
    switch (call.signature.shape) {
        case Shape::uniform:
            return {inter && !call.has('r') ? Payload{} : sent(call)};
        case Shape::gather:
            if (!is_root) return {sent(call)};
            return inter || in_place(call, 'b') ? Sides{received(call)} : Sides{received(call), sent(call)};
        case Shape::scatter:
            if (!is_root) return {received(call)};
            return inter || in_place(call, 'B') ? Sides{sent(call)} : Sides{sent(call), received(call)};
        case Shape::exchange:
            if (inter) return {};
            return in_place(call, 'b') ? Sides{received(call)} : Sides{received(call), sent(call)};
        case Shape::reduce_scatter: {
            if (inter || call.word('N') == 0) return {};
            std::int64_t total = 0;
            for (int rank = 0; rank < scope.members.size; ++rank) total += call.count('N', rank);
            return {call.state.datatypes.payload(total, call.handle('t'))};
        }
        default:
            return {};
    }
}

// In a v-collective each pair of ranks has a size of its own. Every rank adds what it sends and subtracts what it
// expects, weighted by the pair, so the ranks' shares cancel exactly when every pair matches.
std::optional<std::uint64_t> balance(Recorded& call, const Scope& scope) {
    const int self = scope.members.self;
    const int root = call.record.peer;
    bool known = true;
    const auto bytes = [&](char count, char counts, char type, char types, int rank) -> std::uint64_t {
        if ((call.has(counts) && call.word(counts) == 0) || (call.has(types) && call.word(types) == 0)) return 0;
        const std::int64_t elements = call.has(counts) ? call.count(counts, rank) : call.count(count);
        if (elements == 0) return 0;
        const Word handle = call.has(types) ? call.abi.handle_at(call.word(types), rank) : call.handle(type);
        const std::int64_t size = call.state.datatypes.payload(elements, handle).bytes;
        known = known && size != format::any_bytes;
        return size;
    };
    const auto to = [&](int rank) { return bytes('n', 'N', 't', 'T', rank); };
    const auto from = [&](int rank) { return bytes('m', 'M', 'u', 'U', rank); };

    const Shape shape = call.signature.shape;
    const bool keeps_own = in_place(call, shape == Shape::scatterv ? 'B' : 'b');
    const bool to_root_only = shape != Shape::exchangev && self != root;
    std::uint64_t total = 0;
    for (int rank = to_root_only ? root : 0; rank < (to_root_only ? root + 1 : scope.members.size); ++rank) {
        if (rank == self && keeps_own) continue;
        if (shape == Shape::exchangev || (shape == Shape::gatherv ? rank : self) == root) {
            const bool from_receive_buffer = shape == Shape::exchangev && keeps_own;
            total += mix(self, rank) * (from_receive_buffer ? from(call.has('N') ? rank : self) : to(rank));
        }
        if (shape == Shape::exchangev || (shape == Shape::gatherv ? self : rank) == root) {
            total -= mix(rank, self) * from(rank);
        }
    }
    return known ? std::optional(total) : std::nullopt;
}

void describe_plain_arguments(Recorded& call, std::string_view& text) {
    format::Record& record = call.record;
    if (call.has('x')) record.tag = call.integer('x');
    if (call.has('v')) record.tag = call.integer('v') != 0 ? 1 : 0;
    if (call.has('z')) record.bytes = static_cast<std::int64_t>(call.word('z'));
    if (call.has('a')) {
        record.tag = ((call.integer('a') & call.abi.mode_noprecede) != 0 ? format::fence_no_precede : 0) |
                     ((call.integer('a') & call.abi.mode_nosucceed) != 0 ? format::fence_no_succeed : 0);
    }
    if (call.has('y') && text.empty() && call.word('y') != 0) {
        text = call.pointer<const char>('y');
        record.signature = hash_text(text);
    }
}

std::string own_mismatch(const Recorded& call, const Payload& agreed, const Payload& other) {
    const bool agreed_is_sent = call.signature.shape == Shape::scatter;
    const std::string sends = std::to_string((agreed_is_sent ? agreed : other).bytes);
    const std::string expects = std::to_string((agreed_is_sent ? other : agreed).bytes);
    return "sends " + sends + " bytes a rank, and expects " + expects + (sends == expects ? " of another type" : "");
}

}  // namespace

Scope* enter_collective(Recorded& call, std::string_view text) {
    format::Record& record = call.record;
    if (call.local.undecided != nullptr) [[unlikely]] {
        std::exchange(call.local.undecided, nullptr)->make_collective();
    }
    Scope* scope = nullptr;
    {
        const auto held = call.recorder.hold();
        scope = call.find_scope();
        if (scope == nullptr) {
            call.guard.enter(nullptr, text);
            return nullptr;
        }
    }
    const Shape shape = call.signature.shape;
    const bool inter = scope->members.second_group != 0;
    if (call.has('o')) record.tag = reduction_number(call);
    if (call.has('r')) {
        const int root = call.integer('r');
        record.peer = !inter                  ? root
                      : root == call.abi.root ? scope->members.self
                      : root < 0              ? format::any_peer
                                              : peer_index(call.abi, scope, root);
        // MPI refuses a root past the other group's end, and the two groups have no common name for one.
        const format::Members& members = scope->members;
        const int remote_size =
            members.self < members.second_group ? members.size - members.second_group : members.second_group;
        if (inter && root >= remote_size) record.peer = format::any_peer;
    }
    Sides payloads;
    std::optional<std::uint64_t> share = 0;
    if (inter && record.peer == format::any_peer) {
        // A bystander in the root's group gives no other argument.
        record.tag = format::any_tag;
        payloads.agreed = any_payload;
    } else if (shape == Shape::gatherv || shape == Shape::scatterv || shape == Shape::exchangev) {
        if (!inter) share = balance(call, *scope);
    } else {
        payloads = sides(call, *scope);
    }
    if (shape == Shape::plain || shape >= Shape::duplicate) {
        describe_plain_arguments(call, text);
    } else {
        record.bytes = payloads.agreed.bytes;
        record.signature = payloads.agreed.signature;
        record.extra = share.value_or(0);
    }

    const auto held = call.recorder.hold();
    if (record.bytes == format::any_bytes || !share) scope->flags |= Scope::loose;
    if (call.has('w')) scope->flags &= ~Scope::transferring;
    if (share.value_or(0) != 0) scope->balance += record.extra * (2 * scope->digest.count + 1);
    call.guard.enter(scope, text);
    if (payloads.other && !payloads.other->matches(payloads.agreed)) [[unlikely]] {
        guarded([&] {
            call.recorder.incidents.add(format::IncidentKind::own_signature, record,
                                        own_mismatch(call, payloads.agreed, *payloads.other));
        });
    }
    return scope;
}

int record_collective(Recorded& call) {
    Scope* scope = enter_collective(call);
    const int result = call.forward();
    if (result == 0 && call.signature.deferred) {
        const auto held = call.recorder.hold();
        call.add_request(scope);
    }
    return call.leave(result);
}

}  // namespace rollcall::mpi
