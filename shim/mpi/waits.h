// The calls that take requests: waits, tests, starts, cancels and frees.
#pragma once

#include <algorithm>
#include <memory>
#include <new>
#include <span>

#include "mpi/planned.h"

namespace rollcall::mpi {

// On the stack unless there are many.
class Scratch {  // NOLINT(*-member-init): its user fills it
  public:
    // Null if there is no memory.
    Word* words(std::size_t count) {
        if (count <= few_.size()) return few_.data();
        many_.reset(new (std::nothrow) Word[count]);
        return many_.get();
    }

  private:
    std::array<Word, 48> few_;
    std::unique_ptr<Word[]> many_;
};

// A record that has just been stored to is slow to copy.
template <class T>
[[gnu::always_inline]] inline void update(T& field, T value) {
    if (field != value) [[unlikely]] {
        field = value;
    }
}

// A callback may wait inside a wait, whose copy of its handles is then still needed.
inline bool is_inside_wait(const format::Thread& thread) {
    return std::ranges::any_of(std::span(thread.frames).first(thread.depth), [](const format::Frame& frame) {
        return info(frame.record.call).has(Arg::requests) || info(frame.record.call).has(Arg::request);
    });
}

template <Call which>
[[gnu::always_inline]] inline std::size_t request_count(const Arguments<which>& call) {
    if constexpr (info(which).has(Arg::requests)) {
        if (!usually(call.word(Arg::requests) != 0)) return 0;
    }
    if constexpr (info(which).has(Arg::request_count)) return std::max(call.integer(Arg::request_count), 0);
    return 1;
}

// Returns whether anything was completed.
template <Call which>
[[gnu::always_inline]] inline bool complete_returned(const Held& held, Planned<which>& call,
                                                     std::span<const Word> keys) {
    constexpr const CallInfo& row = info(which);
    if constexpr (row.has(Arg::flag)) {
        if (*call.integers(Arg::flag) == 0) return false;
    }
    if constexpr (row.shape == Shape::inspect) return call.requests().see_complete(held.lent(), keys[0]);

    auto completed = static_cast<std::ptrdiff_t>(row.shape == Shape::wait_all ? keys.size() : 1);
    if constexpr (row.has(Arg::completed_count)) completed = *call.integers(Arg::completed_count);
    const Abi& abi = call.abi();
    Requests& requests = call.requests();
    const auto status_of = [&](std::size_t at) {
        const Word statuses = call.word(Arg::status);
        return statuses != abi.status_ignore ? statuses + at * abi.status_size : 0;
    };
    bool any = false;
    for (std::ptrdiff_t at = 0; at < completed; ++at) {
        std::size_t index = at;
        if constexpr (row.has(Arg::completed_index)) {
            index = call.integers(Arg::completed_index)[at];
            if (index >= keys.size()) continue;
        }
        const Word key = keys[index];
        if (requests.complete_quickly(held, key, call.plan.hints[index % call.plan.hints.size()])) [[likely]] {
            any = true;
        } else if (key != abi.request_null) {
            any = requests.complete(held.lent(), key, status_of(at)) || any;
        }
    }
    return any;
}

// Makes a wait that has been entered. `given` is a copy of its requests.
template <Call which>
[[gnu::always_inline]] inline int conclude_wait(Planned<which>& call, std::span<const Word> given) {
    const int result = call.forward();
    const Held held = call.hold();
    bool fruitful = true;
    if (result == 0) [[likely]] {
        fruitful = complete_returned(held, call, given);
    } else if constexpr (info(which).has(Arg::requests)) {
        for (std::size_t at = 0; at < given.size(); ++at) {
            call.requests().fail(held.lent(), given[at],
                                 call.abi().handle_at(call.word(Arg::requests), at) != given[at]);
        }
    }
    call.end(held, result, fruitful);
    return result;
}

// MPI overwrites the handles that it completes, so they are copied first. The copy is in the log if there is room,
// and a reader looks each one up only if the wait hangs.
template <Call which>
[[gnu::always_inline]] inline int record_wait(Planned<which>& call) {
    constexpr const CallInfo& row = info(which);
    const std::size_t count = request_count(call);
    Scratch unlogged;
    Scratch own_statuses;
    Word* keys = nullptr;
    {
        const Held held = call.hold();
        format::Thread& thread = *this_thread.thread;
        if (!call.is_nested() || !is_inside_wait(thread)) [[likely]] {
            keys = held->threads.awaited(thread, count);
        }
        update(call.plan.record.bytes, static_cast<std::int64_t>(count));
        update(call.plan.record.extra, std::uint64_t{keys != nullptr ? thread.first_awaited + 1 : 0});
        call.plan.awaited = keys;
        if (keys == nullptr) keys = unlogged.words(count);
        if constexpr (row.has(Arg::request)) {
            keys[0] = call.abi().handle(call.word(Arg::request));
        } else if (keys != nullptr) {
            call.abi().copy_handles(call.word(Arg::requests), count, keys);
        }
        if (call.requests().has_wildcards(held) && call.word(Arg::status) == call.abi().status_ignore) {
            const bool one = row.has(Arg::completed_index) && !row.has(Arg::completed_count);
            if (Word* own = own_statuses.words(Abi::status_words * (one ? 1 : count))) {
                call.word(Arg::status) = reinterpret_cast<Word>(own);
            }
        }
        call.begin(held);
        if (call.plan.awaited == nullptr || count > Abi::few_handles) call.plan.model = {};
    }
    if (keys == nullptr) [[unlikely]] {
        stop_recording("out of memory");
    }
    return conclude_wait(call, {keys, keys != nullptr ? count : 0});
}

// Makes a start that has been entered, and follows the handles that it changes.
template <Call which>
[[gnu::always_inline]] inline int forward_and_rename(Planned<which>& call) {
    const std::size_t count = request_count(call);
    Scratch scratch;
    Word* before = scratch.words(count);
    if (before != nullptr) call.abi().copy_handles(call.word(Arg::requests), count, before);
    const int result = call.forward();
    const Held held = call.hold();
    for (std::size_t at = 0; before != nullptr && at < count; ++at)
        call.requests().rename(held, before[at], call.abi().handle_at(call.word(Arg::requests), at));
    return result;
}

template <Call which>
[[gnu::always_inline]] inline int record_request_change(Planned<which>& call) {
    constexpr Shape shape = info(which).shape;
    bool may_rename = false;
    {
        const Held held = call.hold();
        Requests& requests = call.requests();
        format::ScopeNumber scope = format::ScopeNumber::none;
        for (std::size_t at = 0, count = request_count(call); at < count; ++at) {
            const Word key = call.abi().handle_at(call.word(Arg::requests), at);
            scope = shape == Shape::start    ? requests.start(held, key, {which, call.plan.record.path})
                    : shape == Shape::cancel ? requests.cancel(held.lent(), key)
                                             : requests.free(held.lent(), key, {which, call.plan.record.path});
        }
        update(call.plan.record.scope, scope);
        call.begin(held);
        may_rename = shape == Shape::start && requests.may_rename(held);
    }
    return call.finish(may_rename ? forward_and_rename(call) : call.forward());
}

struct RequestCall {
    template <Call which>
    static void describe(Held& /*held*/, const Planning<which>& /*call*/) {}

    template <Call which>
    [[gnu::always_inline]] static int make(Planned<which>& call) {
        constexpr Shape shape = info(which).shape;
        if constexpr (shape == Shape::start || shape == Shape::request_free || shape == Shape::cancel) {
            return record_request_change(call);
        } else {
            return record_wait(call);
        }
    }

    template <Call which>
    [[gnu::always_inline]] static bool begin_repeat(Planned<which>& call) {
        const Plan& plan = call.plan;
        const std::size_t count = request_count(call);
        return usually(static_cast<std::int64_t>(count) == plan.record.bytes) &&
               call.begin_repeat([&](const Held& held) __attribute__((always_inline)) {
                   if (!usually(!call.requests().has_wildcards(held))) return false;
                   call.abi().copy_few_handles(call.word(Arg::requests), count, plan.awaited);
                   return true;
               });
    }

    template <Call which>
    [[gnu::always_inline]] static int conclude(Planned<which>& call) {
        const std::size_t count = info(which).has(Arg::request_count) ? call.plan.record.bytes : 1;
        return conclude_wait(call, {call.plan.awaited, count});
    }
};

}  // namespace rollcall::mpi
