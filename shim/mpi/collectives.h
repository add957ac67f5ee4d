// A collective is described by what the ranks must agree on, from the arguments that are significant
// on this rank.
#pragma once

#include <algorithm>
#include <utility>

#include "mpi/balance.h"
#include "mpi/planned.h"
#include "mpi/windows.h"

namespace rollcall::mpi {

// The root as a position in the scope's members. `any_peer` for a bystander in an intercommunicator's root group.
std::int32_t root_across_groups(const Abi& abi, const format::Scope& scope, int root);
[[gnu::always_inline]] inline std::int32_t root_index(const Abi& abi, const format::Scope& scope, int root) {
    return scope.members.second_group == 0 ? root : root_across_groups(abi, scope, root);
}

[[gnu::cold]] void note_own_mismatch(const Held& held, const format::Record& during, Payload sent, Payload received);

// The HDF5 call around this one, if any, has turned out to be collective.
[[gnu::always_inline]] inline void settle_undecided() {
    if (this_thread.undecided != nullptr) [[unlikely]] {
        std::exchange(this_thread.undecided, nullptr)->make_collective();
    }
}

[[gnu::always_inline]] inline std::int32_t reduction_number(const Abi& abi, Word operation) {
    for (std::size_t at = 0; at < abi.reductions.size(); ++at) {
        if (abi.reductions[at] == operation) return static_cast<std::int32_t>(at) + 1;
    }
    return 0;
}

// A rank that both sends and receives must agree with itself too.
struct Sides {
    std::optional<Payload> sent;
    std::optional<Payload> received;
};

template <Call which>
[[gnu::always_inline]] inline Sides sides_of(Held& held, const Planning<which>& call, const format::Scope& scope) {
    constexpr Shape shape = info(which).shape;
    const bool inter = scope.members.second_group != 0;
    Datatypes& types = call.state.datatypes;
    Sides sides;
    const format::Members& members = scope.members;
    const int own_group =
        members.self < members.second_group ? members.second_group : members.size - members.second_group;
    if constexpr (shape == Shape::uniform) {
        // The two groups of an intercommunicator each scatter the whole of the other's result among themselves.
        const bool scatters = inter && info(which).blocking_form == Call::Reduce_scatter_block;
        sides.sent =
            types.payload(held, call.count(Arg::count), call.handle(Arg::type)).times(scatters ? own_group : 1);
    } else if constexpr (shape == Shape::reduce_scatter) {
        const Spread parts{
            .count = call.word(Arg::receive_counts), .has_counts = true, .large = call.has_large_counts()};
        std::int64_t total = 0;
        for (int rank = 0; rank < own_group; ++rank) total += parts.count_for(rank);
        sides.sent = types.payload(held, total, call.handle(Arg::type));
    } else if constexpr (shape == Shape::gather || shape == Shape::scatter || shape == Shape::exchange) {
        // Every rank has a part. The whole is on the root, or in an exchange on every rank.
        const bool is_root = shape == Shape::exchange || call.plan.record.peer == scope.members.self;
        const bool in_place =
            call.word(shape == Shape::scatter ? Arg::receive_buffer : Arg::send_buffer) == call.abi.in_place;
        const bool has_part = !is_root || !(inter || in_place);
        if (shape == Shape::scatter ? is_root : has_part) {
            sides.sent = types.payload(held, call.count(Arg::send_count), call.handle(Arg::send_type));
        }
        if (shape == Shape::scatter ? has_part : is_root) {
            sides.received = types.payload(held, call.count(Arg::receive_count), call.handle(Arg::receive_type));
        }
    }
    return sides;
}

template <Arg count, Arg counts, Arg type, Arg types, Call which>
Spread spread_of(const Planning<which>& call) {
    constexpr const CallInfo& row = info(which);
    return {.count = call.word(row.has(counts) ? counts : count),
            .type = call.word(row.has(types) ? types : type),
            .has_counts = row.has(counts),
            .has_types = row.has(types),
            .large = call.has_large_counts()};
}

template <Call which>
[[gnu::always_inline]] inline void describe_spread(Held& held, const Planning<which>& call, format::Scope& scope) {
    using enum Arg;
    constexpr Shape shape = rollcall::info(which).shape;
    if constexpr (has_lasting_plan(rollcall::info(which))) {
        // A repeat adds nothing to the balance, so a call that does must not be repeated by its plan.
        if (!is_early(scope) && !is_thorough()) return;
        call.plan.epoch = 0;
    }
    call.plan.record.extra =
        balance(held, call.state, scope,
                {.shape = shape,
                 .comm = call.handle(comm),
                 .root = call.plan.record.peer,
                 .in_place = call.word(shape == Shape::scatterv ? receive_buffer : send_buffer) == call.abi.in_place,
                 .sent = spread_of<send_count, send_counts, send_type, send_types>(call),
                 .received = spread_of<receive_count, receive_counts, receive_type, receive_types>(call)});
    call.plan.is_balanced = true;
}

// That must agree, if the call has any.
template <Call which>
[[gnu::always_inline]] inline std::string_view text_of(const Arguments<which>& call) {
    if constexpr (info(which).has(Arg::representation)) {
        if (const char* text = call.text(Arg::representation)) return text;
    }
    return {};
}

template <Call which>
[[gnu::always_inline]] inline void describe_settings(const Planning<which>& call) {
    constexpr const CallInfo& row = info(which);
    format::Record& record = call.plan.record;
    if constexpr (row.has(Arg::operation)) record.tag = reduction_number(call.abi, call.handle(Arg::operation));
    if constexpr (row.has(Arg::atomic)) record.tag = call.integer(Arg::atomic) != 0 ? 1 : 0;
    if constexpr (row.has(Arg::file_size)) record.bytes = static_cast<std::int64_t>(call.word(Arg::file_size));
    if constexpr (row.has(Arg::whence)) {
        record.tag = call.integer(Arg::whence);
        record.bytes = static_cast<std::int64_t>(call.word(Arg::offset));
    }
    if constexpr (row.has(Arg::assertion)) {
        const int assertion = call.integer(Arg::assertion);
        record.tag = ((assertion & call.abi.mode_noprecede) != 0 ? format::fence_no_precede : 0) |
                     ((assertion & call.abi.mode_nosucceed) != 0 ? format::fence_no_succeed : 0);
    }
    if (const std::string_view text = text_of(call); text.data() != nullptr) record.signature = hash_text(text);
}

template <Call which>
[[gnu::always_inline]] inline void describe_collective(Held& held, const Planning<which>& call, format::Scope& scope) {
    constexpr const CallInfo& row = info(which);
    format::Record& record = call.plan.record;
    const bool inter = scope.members.second_group != 0;
    describe_settings(call);
    if constexpr (row.has(Arg::root)) record.peer = root_index(call.abi, scope, call.integer(Arg::root));

    Sides sides;
    if (row.has(Arg::root) && inter && record.peer == format::any_peer) {
        // A bystander gives no other argument.
        record.tag = format::any_tag;
        sides.sent = any_payload;
    } else if constexpr (row.shape == Shape::gatherv || row.shape == Shape::scatterv || row.shape == Shape::exchangev ||
                         row.shape == Shape::neighbor) {
        describe_spread(held, call, scope);
    } else if (row.shape == Shape::exchange && inter) {
        if constexpr (row.shape == Shape::exchange) describe_spread(held, call, scope);
    } else {
        sides = sides_of(held, call, scope);
    }
    if (sides.sent || sides.received) {
        const bool by_sent = !sides.received || (sides.sent && row.shape == Shape::scatter);
        const Payload agreed = by_sent ? sides.sent.value_or(Payload{}) : sides.received.value_or(Payload{});
        record.bytes = agreed.bytes;
        record.signature = agreed.signature;
    }
    if (record.bytes == format::any_bytes) scope.flags |= format::Scope::loose;
    call.plan.step = held->scopes.step_of(record);
    call.plan.sent = sides.sent.value_or(any_payload);
    call.plan.received = sides.received.value_or(any_payload);
    call.plan.sides_differ = !call.plan.sent.matches(call.plan.received);
}

struct Collective {
    template <Call which>
    static void describe(Held& held, const Planning<which>& call) {
        if (call.plan.scope != nullptr) describe_collective(held, call, *call.plan.scope);
    }

    template <Call which>
    [[gnu::always_inline]] static int make(Planned<which>& call) {
        constexpr const CallInfo& row = info(which);
        Plan& plan = call.plan;
        if (format::Scope* scope = plan.scope; scope != nullptr) [[likely]] {
            const Held held = call.hold();
            if (row.has(Arg::window)) scope->flags &= ~format::Scope::transferring;
            const bool is_balanced = row.has(Arg::send_buffer) && row.shape != Shape::uniform && plan.is_balanced;
            if (is_balanced) scope->balance += plan.record.extra * (2 * scope->digest.count + 1);
            call.enter(held, plan.record, *scope, plan.step, is_balanced ? balanced_sizes() : text_of(call));
            if constexpr (which == Call::Win_fence) note_fence(held.lent(), *plan.state, *scope, plan.record);
            if (row.has(Arg::send_count) && plan.sides_differ) [[unlikely]] {
                note_own_mismatch(held.lent(), call.entered(), plan.sent, plan.received);
            } else {
                call.keep_model(held);
            }
        } else {
            call.enter(call.hold(), plan.record);
        }
        return conclude(call);
    }

    template <Call which>
    [[gnu::always_inline]] static bool begin_repeat(Planned<which>& call) {
        return call.begin_repeat([&plan = call.plan](const Held& /*held*/) __attribute__((always_inline)) {
            return Scopes::sequence_if_expected(*plan.scope, plan.record, plan.step);
        });
    }

    template <Call which>
    [[gnu::always_inline]] static int conclude(Planned<which>& call) {
        return call.finish(call.forward());
    }
};

}  // namespace rollcall::mpi
