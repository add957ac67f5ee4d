// Sends, receives and probes, and calls that wait for no rank that the logs could name.
#pragma once

#include <algorithm>

#include "mpi/contents.h"
#include "mpi/planned.h"
#include "mpi/transfers.h"

namespace rollcall::mpi {

template <Call which>
[[gnu::always_inline]] inline Ends ends_given(const Arguments<which>& call, const Plan& plan) {
    Ends ends;
    add_counts(call, plan.symbol->narrow != nullptr, ends);
    if constexpr (info(which).has(Arg::destination)) {
        ends.destination = call.integer(Arg::destination);
        ends.send_tag = call.integer(Arg::send_tag);
    }
    if constexpr (info(which).has(Arg::source)) {
        ends.source = call.integer(Arg::source);
        ends.receive_tag = call.integer(Arg::receive_tag);
    }
    return ends;
}

// Whether a rank, a tag or a count may be out of range. MPI may abort over that, so the call is then checked first.
template <Call which>
[[gnu::always_inline]] inline bool has_doubtful_ends(const Arguments<which>& call, const Plan& plan) {
    const Abi& abi = plan.state->abi;
    const auto is_rank = [&](int rank) { return static_cast<unsigned>(rank) < plan.peers || rank == abi.proc_null; };
    const auto is_tag = [&](int tag) {
        return static_cast<unsigned>(tag) <= static_cast<unsigned>(plan.state->tag_ub);
    };
    const Ends given = ends_given(call, plan);
    const bool sends_well = is_rank(given.destination) && is_tag(given.send_tag);
    const bool receives_well = (is_rank(given.source) || given.source == abi.any_source) &&
                               (is_tag(given.receive_tag) || given.receive_tag == abi.any_tag);
    return (info(which).has(Arg::destination) && !sends_well) || (info(which).has(Arg::source) && !receives_well) ||
           (given.send_count | given.receive_count) < 0;
}

// The same for a transfer to or from a window or a file. A large count may look negative, which costs only a check.
template <Call which>
[[gnu::always_inline]] inline bool has_doubtful_transfer(const Arguments<which>& call, const Plan& plan) {
    constexpr const CallInfo& row = info(which);
    int counts = 0;
    if constexpr (row.has(Arg::count)) counts |= call.integer(Arg::count);
    if constexpr (row.has(Arg::send_count)) counts |= call.integer(Arg::send_count);
    if constexpr (row.has(Arg::receive_count)) counts |= call.integer(Arg::receive_count);
    if constexpr (row.has(Arg::target_count)) counts |= call.integer(Arg::target_count);
    if constexpr (row.has(Arg::target)) {
        const int target = call.integer(Arg::target);
        const bool is_rank = target >= 0 && (plan.scope == nullptr || target < plan.scope->members.size);
        if (!is_rank && target != plan.state->abi.proc_null) return true;
    }
    return counts < 0;
}

// Works out the part of the plan that depends on the ends.
template <bool sends, bool receives, bool probes>
[[gnu::always_inline]] inline void aim(const Held& held, Plan& plan, const Ends& given) {
    const Abi& abi = plan.state->abi;
    format::Scope* scope = plan.scope;
    const std::int32_t destination =
        sends ? std::max(peer_index(abi, scope, given.destination), format::no_peer) : format::no_peer;
    const std::int32_t send_tag = sends ? given.send_tag : 0;
    const std::int32_t source = receives ? peer_index(abi, scope, given.source) : format::no_peer;
    const std::int32_t receive_tag = receives ? abi.logged_tag(given.receive_tag) : 0;
    Counters channels;
    if constexpr (sends) channels.out = channel_of(held, scope, destination, send_tag);
    if constexpr (receives && !probes) {
        const bool swaps = sends && source == destination && receive_tag == send_tag;
        channels.in = swaps ? channels.out : channel_of(held, scope, source, receive_tag);
    }
    plan.record.set_send(destination, send_tag);
    plan.record.set_receive(source, receive_tag);
    plan.request.destination = destination;
    plan.request.send_tag = send_tag;
    plan.request.source = source;
    plan.request.receive_tag = receive_tag;

    // A program that uses its step as the tag soon has one channel for them all.
    const auto is_kept = [](const format::Channel* now, const format::Channel* before) {
        return now != nullptr && now == before;
    };
    const bool same_contents =
        (!sends || (is_kept(channels.out, plan.channels.out) && given.send_count == plan.aimed_at.send_count)) &&
        (!receives || (is_kept(channels.in, plan.channels.in) && given.receive_count == plan.aimed_at.receive_count));
    plan.aimed_at = {given.destination, given.send_tag,   given.source,
                     given.receive_tag, given.send_count, given.receive_count};
    plan.channels = channels;
    if (!same_contents) aim_contents<sends, receives && !probes>(held.lent(), plan);
}

struct Message {
    template <Call which>
    static constexpr bool sends_now =
        info(which).has(Arg::destination) && !info(which).has(Arg::new_persistent_request);
    template <Call which>
    static constexpr bool receives_now =
        info(which).has(Arg::source) && !makes_request(which) && info(which).shape != Shape::probe;

    template <Call which>
    [[gnu::always_inline]] static bool is_aimed(const Planned<which>& call) {
        constexpr const CallInfo& row = info(which);
        const Ends& before = call.plan.aimed_at;
        bool same = true;
        if constexpr (row.has(Arg::destination)) {
            same = usually(call.integer(Arg::destination) == before.destination) &&
                   usually(call.integer(Arg::send_tag) == before.send_tag);
        }
        if constexpr (row.has(Arg::source)) {
            same = same && usually(call.integer(Arg::source) == before.source) &&
                   usually(call.integer(Arg::receive_tag) == before.receive_tag);
        }
        return same && has_counts_of(call, before);
    }

    template <Call which>
    [[gnu::always_inline]] static void aim_plan(const Held& held, Plan& plan, const Arguments<which>& call) {
        constexpr const CallInfo& row = info(which);
        aim<row.has(Arg::destination), row.has(Arg::source), row.shape == Shape::probe>(held, plan,
                                                                                        ends_given(call, plan));
    }

    template <Call which>
    static void describe(Held& held, const Planning<which>& call) {
        if (const format::Scope* scope = call.plan.scope) call.plan.peers = peer_count(scope->members);
        describe_contents(held, call);
        aim_plan<which>(held, call.plan, call);
    }

    template <Call which>
    [[gnu::always_inline]] static int make(Planned<which>& call) {
        Plan& plan = call.plan;
        {
            const Held held = call.hold();
            if (!is_aimed(call)) aim_plan<which>(held, plan, call);
            if (sends_now<which>) count_send(plan.channels.out, which, plan.record.path);
            call.begin(held);
        }

        // Only its status tells where a wildcard's message came from, so such a call is never a repeat.
        [[maybe_unused]] std::array<Word, Abi::status_words> own_status;  // NOLINT(*-member-init): MPI fills it
        if constexpr (receives_now<which>) {
            if (plan.channels.in == nullptr && plan.request.source != format::no_peer) [[unlikely]] {
                plan.model = {};
                Word& status = call.word(Arg::status);
                if (status == call.abi().status_ignore) status = reinterpret_cast<Word>(own_status.data());
            }
        }
        return conclude(call);
    }

    template <Call which>
    [[gnu::always_inline]] static bool begin_repeat(Planned<which>& call) {
        return is_aimed(call) &&
               call.begin_repeat([&plan = call.plan](const Held& /*held*/) __attribute__((always_inline)) {
                   if (sends_now<which>) count_send(plan.channels.out, which, plan.record.path);
                   return true;
               });
    }

    template <Call which>
    [[gnu::always_inline]] static int conclude(Planned<which>& call) {
        const Plan& plan = call.plan;
        const int result = call.forward();
        if (!receives_now<which> && !is_poll(which) && result == 0) return call.finish(result);

        bool fruitful = true;
        if constexpr (is_poll(which)) fruitful = result != 0 || *call.integers(Arg::flag) != 0;
        const Held held = call.hold();
        if (result != 0) [[unlikely]] {
            if (plan.scope != nullptr) plan.scope->flags |= format::Scope::uncounted;
        } else if constexpr (receives_now<which>) {
            if (fruitful && !count_receive(plan.channels.in, plan.record.scope) && plan.scope != nullptr &&
                plan.request.source != format::no_peer) [[unlikely]] {
                count_receive(held.lent(), *plan.scope, call.abi(), plan.request, call.word(Arg::status));
            }
        }
        call.end(held, result, fruitful);
        return result;
    }
};

// Independent I/O, one-sided transfers and matched receives.
struct LocalCall {
    template <Call which>
    static void describe(Held& /*held*/, const Planning<which>& /*call*/) {}

    template <Call which>
    [[gnu::always_inline]] static int make(Planned<which>& call) {
        call.begin(call.hold());
        if constexpr (info(which).has(Arg::target)) {
            const Plan& plan = call.plan;
            note_transfer(*plan.state, plan.scope,
                          transfer_of(call, call.abi(), plan.symbol->narrow != nullptr, plan.record.path));
        }
        const int result = call.forward();
        const Held held = call.hold();
        if (result == 0) {
            call.add_request(held);
            format::Scope* scope = call.plan.scope;
            if (info(which).has(Arg::window) && scope != nullptr) scope->flags |= format::Scope::transferring;
        }
        call.end(held, result);
        return result;
    }
};

}  // namespace rollcall::mpi
