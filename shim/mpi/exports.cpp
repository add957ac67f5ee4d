// Makes a wrapper from each row of the MPI table, and exports it under the row's names.
//
// The PMPI names are there because Fortran bindings call them directly. Each name forwards to the next definition
// of that same name, so another profiling tool still sees its calls.
#include "process/exports.h"

#include "mpi/buffer_check.h"
#include "mpi/collectives.h"
#include "mpi/creation.h"
#include "mpi/lifecycle.h"
#include "mpi/messages.h"
#include "mpi/object_calls.h"
#include "mpi/request_check.h"
#include "mpi/waits.h"
#include "mpi/windows.h"

namespace rollcall::mpi {
namespace {

template <Call which, Shape... shapes>
constexpr bool has_shape = ((info(which).shape == shapes) || ...);

// What describes and makes the calls of a row. Nothing for a row whose calls have no plan.
template <Call which>
consteval auto body_of() {
    using enum Shape;
    if constexpr (has_shape<which, local>) {
        return LocalCall();
    } else if constexpr (has_shape<which, message, buffered, probe>) {
        return Message();
    } else if constexpr (has_shape<which, wait_all, wait_any, test_some, inspect, start, request_free, cancel>) {
        return RequestCall();
    } else if constexpr (has_shape<which, plain, uniform, reduce_scatter, gather, scatter, exchange, gatherv, scatterv,
                                   exchangev, neighbor>) {
        return Collective();
    }
}
template <Call which>
using Body = decltype(body_of<which>());

// Logs a whole record, and makes the call. One copy of this serves all of a row's names.
template <Call which>
[[gnu::noinline, gnu::hot]] int make_anew(Plan& plan, Word* words, Caller caller, std::uint8_t depth) {
    Planned<which> call(plan, words, caller, depth);
    return Body<which>::make(call);
}

using Make = int (*)(Plan& plan, Word* words, Caller caller, std::uint8_t depth);

// A thorough run checks a call before and after `make` has made it.
template <class Check>
[[gnu::noinline]] int make_thoroughly(Make make, Plan& plan, Word* words, Caller caller, std::uint8_t depth) {
    Check check(plan, words);
    const int result = make(plan, words, caller, depth);
    check.returned(result);
    return result;
}

template <Call which>
[[gnu::always_inline]] inline int make_whole(Plan& plan, Word* words, Caller caller, std::uint8_t depth) {
    using Check = std::conditional_t<std::is_same_v<Body<which>, RequestCall>, RequestCheck, BufferCheck>;
    if (is_thorough()) [[unlikely]] {
        return make_thoroughly<Check>(make_anew<which>, plan, words, caller, depth);
    }
    return make_anew<which>(plan, words, caller, depth);
}

// Whether a call may be wrong, although the one that its plan was made for has been checked.
template <Call which>
[[gnu::always_inline]] inline bool needs_check(const Plan& plan, Word* words) {
    const Arguments<which> call(words);
    if constexpr (std::is_same_v<Body<which>, Message>) {
        if (has_doubtful_ends(call, plan)) return true;
    } else if constexpr (info(which).has(Arg::target) || info(which).has(Arg::file)) {
        if (has_doubtful_transfer(call, plan)) return true;
    }
    return (has_null_buffer(call) && !plan.has_null_buffer) ||
           (plan.recorder->is_shared() && plan.state->thread_checks.may_clash(info(which)));
}

// For a call whose plan fits, but that is no repeat.
template <Call which>
[[gnu::noinline, gnu::hot]] int make_changed(Plan& plan, Word* words, Caller caller, Symbol& symbol) {
    if (needs_check<which>(plan, words)) [[unlikely]] {
        return symbol(words, caller);
    }
    return make_whole<which>(plan, words, caller, 0);
}

// `otherwise()` makes the call if it is no repeat.
template <Call which, class Otherwise>
[[gnu::always_inline]] inline int make_repeat(Plan& plan, Word* words, Caller caller, Otherwise otherwise) {
    if constexpr (can_repeat(info(which))) {
        Planned<which> call(plan, words, caller, 0);
        if (Body<which>::begin_repeat(call)) [[likely]] {
            return Body<which>::conclude(call);
        }
    }
    return otherwise();
}

// Makes a plan, unless the stack's last one still fits, and then the call.
template <Call which>
int wrap(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    alignas(Plan) std::array<std::byte, sizeof(Plan)> once;  // NOLINT(*-member-init): `begin_plan` fills it
    const bool lasts = has_lasting_plan(info(which)) && admission.memo != nullptr;
    Plan& plan = *reinterpret_cast<Plan*>(lasts ? admission.memo->bytes.data() : once.data());
    const bool is_known = lasts && fits<which>(plan, symbol, words);
    if (info(which).has(Trait::collective)) settle_undecided();
    if (!is_known || needs_check<which>(plan, words)) check_call(admission, symbol, words);
    if (!is_known) {
        begin_plan(plan, symbol, admission);
        const Planning<which> planning(plan, words);
        Held held = admission.state->recorder.hold();
        set_plan_scope(held, plan, planning.scope_handle());
        Body<which>::describe(held, planning);
        if constexpr (has_lasting_plan(info(which))) {
            all_given<which>(words, planning.abi,
                             [&](auto slot, Word word) { return std::get<slot>(plan.given) = word, true; });
        }
    }
    plan.has_null_buffer = has_null_buffer(Arguments<which>(words));
    if (!plan.state->opening.lasts() || admission.flags != 0)
        return make_whole<which>(plan, words, caller, admission.depth);
    OpeningCall opening(plan, words);
    const int result = make_whole<which>(plan, words, caller, admission.depth);
    opening.finish(result);
    return result;
}

// Most calls that are not plain repeats are still the program's own, from a stack whose plan fits.
template <Call which>
[[gnu::noinline, gnu::hot]] int find_plan(Symbol& symbol, Word* words, Caller caller, PathCache::Entry* guessed) {
    PathCache::Entry* known = known_stack(caller, guessed);
    Plan* plan = known != nullptr ? remembered_plan<which>(*known, symbol, words) : nullptr;
    if (plan == nullptr) return symbol(words, caller);
    return make_repeat<which>(*plan, words, caller, [&] { return make_changed<which>(*plan, words, caller, symbol); });
}

// Whether a large-count form that MPI lacks can simply be served by its narrow one.
template <Call which>
[[gnu::always_inline]] inline bool can_narrow(const Symbol& symbol, const Arguments<which>& call) {
    constexpr const CallInfo& row = info(which);
    Word counts = 0;
    if constexpr (row.has(Arg::count)) counts |= call.word(Arg::count);
    if constexpr (row.has(Arg::send_count)) counts |= call.word(Arg::send_count);
    if constexpr (row.has(Arg::receive_count)) counts |= call.word(Arg::receive_count);
    if constexpr (row.has(Arg::target_count)) counts |= call.word(Arg::target_count);
    return !row.has(Arg::send_counts) && !row.has(Arg::receive_counts) && counts <= INT_MAX &&
           symbol.handler.load(std::memory_order_relaxed) == call_narrowed;
}

// The export's own part: a repeat goes no further.
template <Call which, bool large, class... Words>
[[gnu::always_inline]] inline int enter_export(Symbol& symbol, Caller caller, Words... given) {
    constexpr bool has_plans = !std::is_void_v<Body<which>> && has_lasting_plan(info(which));
    [[maybe_unused]] PathCache::Entry* guessed = nullptr;
    // Large counts come from mpi4py, or with data that takes far longer than one more step does.
    if constexpr (has_plans && can_repeat(info(which)) && !large) {
        std::array in_registers{given...};
        guessed = guess_stack(caller);
        if (guessed != nullptr) [[likely]] {
            if (Plan* plan = remembered_plan<which>(*guessed, symbol, in_registers.data())) [[likely]] {
                return make_repeat<which>(*plan, in_registers.data(), caller, [&]() __attribute__((always_inline)) {
                    std::array words{given...};
                    return make_changed<which>(*plan, words.data(), caller, symbol);
                });
            }
        }
    }
    // The array keeps the export's frame on the stack while the call lasts, and `caller` points into that frame.
    std::array<Word, sizeof...(given) + 1> words{given...};
    if constexpr (has_plans) {
        Symbol& serving = large && can_narrow(symbol, Arguments<which>(words.data())) ? *symbol.narrow : symbol;
        return find_plan<which>(serving, words.data(), caller, guessed);
    }
    return symbol(words.data(), caller);
}

template <Call which>
consteval Handler wrapper_of() {
    using enum Shape;
    if constexpr (has_shape<which, duplicate, derive, bridge, file_open, window_create>) {
        return wrap_creation;
    } else if constexpr (has_shape<which, from_group>) {
        return wrap_creation_from_group;
    } else if constexpr (has_shape<which, release, close>) {
        return wrap_close;
    } else if constexpr (has_shape<which, object>) {
        return wrap_object_call;
    } else if constexpr (has_shape<which, lock, unlock, flush, post, access, complete, window_wait>) {
        return wrap_window_sync;
    } else if constexpr (has_shape<which, init, session_init>) {
        return wrap_init;
    } else if constexpr (has_shape<which, finalize, session_finalize>) {
        return wrap_finalize;
    } else if constexpr (has_shape<which, abort>) {
        return wrap_abort;
    } else {
        return wrap<which>;
    }
}

}  // namespace

#define ROLLCALL_SYMBOL(symbol, name, narrow, ...)                                                            \
    static constinit Symbol of_##symbol{RealFunction(#symbol), Call::name, wrapper_of<Call::name>(), narrow}; \
    ROLLCALL_EXPORT int symbol(ROLLCALL_WORDS(Word, __VA_ARGS__)) {                                           \
        return enter_export<Call::name, !std::is_null_pointer_v<decltype(narrow)>>(                           \
            of_##symbol, ROLLCALL_CALLER __VA_OPT__(, ) ROLLCALL_WORDS(, __VA_ARGS__));                       \
    }
#define ROLLCALL_ROW(name, shape, traits, ...)              \
    ROLLCALL_SYMBOL(MPI_##name, name, nullptr, __VA_ARGS__) \
    ROLLCALL_SYMBOL(PMPI_##name, name, nullptr, __VA_ARGS__)
#define ROLLCALL_LARGE_ROW(name, shape, traits, ...)                   \
    ROLLCALL_ROW(name, shape, traits, __VA_ARGS__)                     \
    ROLLCALL_SYMBOL(MPI_##name##_c, name, &of_MPI_##name, __VA_ARGS__) \
    ROLLCALL_SYMBOL(PMPI_##name##_c, name, &of_PMPI_##name, __VA_ARGS__)
#define ROLLCALL_FAMILY(number, rows) rows(ROLLCALL_ROW, ROLLCALL_LARGE_ROW)

ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY)

}  // namespace rollcall::mpi
