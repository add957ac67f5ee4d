// The way in for blocking calls that MPI can finish in a few hundred nanoseconds. One that repeats an earlier call is
// logged as a copy of it. Any other goes through `dispatch`, and is remembered.
#pragma once

#include "mpi/invocation.h"

namespace rollcall::mpi {

constexpr bool is_quick(Call call) {
    constexpr std::array quick{Call::Barrier, Call::Bcast, Call::Reduce, Call::Allreduce,
                               Call::Send,    Call::Ssend, Call::Recv,   Call::Sendrecv};
    return std::ranges::find(quick, call) != quick.end();
}

// What tells this caller's line from every other: its return address, or behind a binding its site. 0 if its calls
// are not to be remembered.
Word origin_of_repeats(Caller caller);
int dispatch_and_remember(Symbol& symbol, Words& words, Caller caller, const CallRepeats::Key& key);
// For a message that failed, or whose channel may have moved while it waited. Needs the lock.
void finish_message(Recorder& recorder, format::Scope& scope, const format::Record& record, int result);

template <Call call, bool large, class... Arguments>
class Quick {
  public:
    // Whatever is unusual is left to another function, which keeps this one's values in registers.
    [[gnu::always_inline]] static int run(Symbol& symbol, Caller caller, Arguments... arguments) {
        if (const Found found = find(caller.address, {arguments...}); found.earlier != nullptr) [[likely]] {
            return repeat(found, arguments...);
        }
        return from_elsewhere(arguments..., symbol, caller);
    }

  private:
    using Given = std::array<Word, sizeof...(Arguments)>;
    struct Found {
        const CallRepeats::Entry* earlier = nullptr;
        std::uint64_t position = 0;
    };

    static constexpr bool message = info(call).shape == Shape::message;
    static constexpr std::size_t key_size = message ? 4 : call == Call::Barrier ? 2 : 5;

    // The argument with this letter, or 0.
    template <char letter, class Type = std::uint32_t>
    static Word argument(const Given& given) {
        constexpr int place = info(call).at(letter);
        return place >= 0 ? static_cast<Type>(given[std::max(place, 0)]) : 0;
    }

    static CallRepeats::Key key_of(Word origin, const Given& given) {
        const Word first = origin | Word{2 * static_cast<Word>(call) + large} << 48U;
        if (message) {
            return {first, argument<'c', Word>(given), argument<'d'>(given) << 32U | argument<'g'>(given),
                    argument<'s'>(given) << 32U | argument<'h'>(given), 0};
        }
        return {first, argument<'c', Word>(given), argument<'r'>(given) << 32U | argument<'n'>(given),
                argument<'t', Word>(given), argument<'o', Word>(given)};
    }

    // The key has no room for such a count, and an MPI without large counts must not be given it.
    static bool huge(const Given& given) {
        return large && (argument<'n', Word>(given) | argument<'m', Word>(given)) > INT32_MAX;
    }

    // If it finds the call, it has added it to its sequence and still holds the lock.
    [[gnu::always_inline]] static Found find(Word origin, const Given& given) {
        const Local& local = this_thread;
        if (huge(given) || local.process == nullptr || !local.recorder().hold_if_alone()) [[unlikely]] {
            return {};
        }
        if (const auto* earlier = repeats.find<key_size>(key_of(origin, given), local.thread)) [[likely]] {
            const std::uint64_t position = message ? 0 : Scopes::repeat(earlier->details.step, earlier->record);
            if (message || position != 0) [[likely]] {
                return {earlier, position};
            }
        }
        local.recorder().release_alone();
        return {};
    }

    // Only this thread writes entries, and not from inside a call.
    [[gnu::always_inline]] static int repeat(Found found, Arguments... arguments) {
        constexpr bool sends = info(call).has('d');
        constexpr bool receives = info(call).has('s');
        const CallRepeats::Entry& earlier = *found.earlier;
        const Counters& counters = earlier.details;
        Local& local = this_thread;
        Recorder& recorder = local.recorder();
        if (sends && counters.out != nullptr) count_send(*counters.out, call, earlier.record.site);
        CallGuard guard(recorder, *local.thread, earlier.record, found.position);
        recorder.release_alone();

        const ScopedFlag inside(local.inside_mpi, true);
        const int result = reinterpret_cast<int (*)(Arguments...)>(earlier.function)(arguments...);
        if (result == 0 && recorder.hold_if_alone()) [[likely]] {
            if (!receives || earlier.generation == repeats.generation()) [[likely]] {
                if (receives && counters.in != nullptr) ++counters.in->received;
                guard.leave(0);
                recorder.release_alone();
                return 0;
            }
            recorder.release_alone();
        }
        if (result != 0) note_failure(recorder, guard.record, result);
        const auto held = recorder.hold();
        if (message) finish_message(recorder, *counters.step.scope, guard.record, result);
        guard.leave(result);
        return result;
    }

    [[gnu::noinline, gnu::flatten]] static int from_elsewhere(Arguments... arguments, Symbol& symbol, Caller caller) {
        const Word origin = huge({arguments...}) ? 0 : origin_of_repeats(caller);
        if (origin != 0 && origin != caller.address) {
            if (const Found found = find(origin, {arguments...}); found.earlier != nullptr) [[likely]] {
                return repeat(found, arguments...);
            }
        }
        Words words{arguments...};
        return origin != 0 ? dispatch_and_remember(symbol, words, caller, key_of(origin, {arguments...}))
                           : dispatch(symbol, words, caller);
    }
};

// The body of an exported name.
template <Call call, bool large, class... Arguments>
[[gnu::always_inline]] inline int wrap(Symbol& symbol, Caller caller, Arguments... arguments) {
    if constexpr (is_quick(call)) {
        return Quick<call, large, Arguments...>::run(symbol, caller, arguments...);
    } else {
        Words words{arguments...};
        return dispatch(symbol, words, caller);
    }
}

}  // namespace rollcall::mpi
