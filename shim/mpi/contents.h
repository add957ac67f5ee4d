// Logs what a message holds, or what a receive has room for. None of this is done for a call that repeats the last.
#pragma once

#include "mpi/planned.h"

namespace rollcall::mpi {

// A call with one buffer for both directions has one count and one type.
template <Call which>
inline constexpr bool has_one_buffer = info(which).has(Arg::count);

template <Call which>
[[gnu::always_inline]] inline void add_counts(const Arguments<which>& call, bool large, Ends& ends) {
    const auto count = [large](Word word) { return large ? static_cast<std::int64_t>(word) : static_cast<int>(word); };
    if constexpr (has_one_buffer<which>) ends.send_count = ends.receive_count = count(call.word(Arg::count));
    if constexpr (info(which).has(Arg::send_count)) ends.send_count = count(call.word(Arg::send_count));
    if constexpr (info(which).has(Arg::receive_count)) ends.receive_count = count(call.word(Arg::receive_count));
}

// Whole words are compared, which suits large counts too. At worst an equal count is taken for another.
template <Call which>
[[gnu::always_inline]] inline bool has_counts_of(const Arguments<which>& call, const Ends& ends) {
    const auto is = [&](typename Arguments<which>::Role role, std::int64_t count) {
        return usually(call.word(role) == static_cast<Word>(count));
    };
    bool same = true;
    if constexpr (has_one_buffer<which>) same = is(Arg::count, ends.send_count);
    if constexpr (info(which).has(Arg::send_count)) same = is(Arg::send_count, ends.send_count);
    if constexpr (info(which).has(Arg::receive_count)) same = same && is(Arg::receive_count, ends.receive_count);
    return same;
}

// The part of a plan that depends on the datatypes.
template <Call which>
void describe_contents(Held& held, const Planning<which>& call) {
    Plan& plan = call.plan;
    const auto unit = [&](std::int64_t count, Word type) { return call.state.datatypes.unit(held, count, type); };
    if constexpr (has_one_buffer<which>) {
        plan.sent_unit = plan.received_unit = unit(call.count(Arg::count), call.handle(Arg::type));
    }
    if constexpr (info(which).has(Arg::send_type)) {
        plan.sent_unit = unit(call.count(Arg::send_count), call.handle(Arg::send_type));
    }
    if constexpr (info(which).has(Arg::receive_type)) {
        plan.received_unit = unit(call.count(Arg::receive_count), call.handle(Arg::receive_type));
    }
}

// The part that depends on the counts too. The plan must have its channels.
template <bool sends, bool receives>
[[gnu::noinline]] void aim_contents(const Held& held, Plan& plan) {
    format::Record& record = plan.record;
    const auto portion = [&](format::Portion unit, std::int64_t count) {
        // The type was not asked about while the count was 0. The next call plans anew, and does.
        if (count > 0 && !unit.is_known()) plan.epoch = 0;
        return unit.times(count);
    };
    if constexpr (sends) {
        record.set_sent(portion(plan.sent_unit, plan.aimed_at.send_count));
        if (plan.channels.out != nullptr) held->scopes.note_form(*plan.channels.out, record, true);
    }
    if constexpr (receives) {
        // A matched probe takes a message of any type and size.
        if (info(record.call).has(Arg::message)) {
            record.set_room({});
        } else {
            record.set_room(portion(plan.received_unit, plan.aimed_at.receive_count));
        }
        format::Channel* in = plan.channels.in;
        if (in == nullptr && plan.scope != nullptr && is_wildcard(plan.request)) [[unlikely]] {
            in = &held->scopes.channel(*plan.scope, plan.request.source, plan.request.receive_tag);
        }
        if (in != nullptr) held->scopes.note_form(*in, record, false);
    }
}

}  // namespace rollcall::mpi
