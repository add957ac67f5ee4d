// An MPI call that is being made by its plan. All of this is inlined into the code for each row.
#pragma once

#include "mpi/file_access.h"
#include "mpi/plan.h"
#include "mpi/recorded.h"

namespace rollcall::mpi {

// For making a plan.
template <Call which>
class Planning : public Arguments<which> {
  public:
    using Role = typename Arguments<which>::Role;

    Planning(Plan& made, Word* words) : Arguments<which>(words), plan(made), state(*made.state), abi(state.abi) {}

    [[nodiscard]] Word handle(Role role) const { return abi.handle(this->word(role)); }
    [[nodiscard]] bool has_large_counts() const { return plan.symbol->narrow != nullptr; }
    [[nodiscard]] std::int64_t count(Role role) const {
        return has_large_counts() ? static_cast<std::int64_t>(this->word(role)) : this->integer(role);
    }
    // The communicator, file or window that the call is made on. Files are pointers in every ABI.
    [[nodiscard]] Word scope_handle() const {
        if constexpr (info(which).has(Arg::comm)) return handle(Arg::comm);
        if constexpr (info(which).has(Arg::window)) return handle(Arg::window);
        if constexpr (info(which).has(Arg::file)) return this->word(Arg::file);
        return 0;
    }

    Plan& plan;
    State& state;
    const Abi& abi;
};

// Fills in what the plans of all calls have, and keeps none of an earlier one.
void begin_plan(Plan& plan, Symbol& symbol, const Admission& admission);
void set_plan_scope(const Held& held, Plan& plan, Word handle);

template <Call which>
[[gnu::always_inline]] inline bool fits(const Plan& plan, const Symbol& symbol, const Word* words) {
    return usually(plan.epoch == memo_epoch.load(std::memory_order_relaxed)) && usually(plan.symbol == &symbol) &&
           all_given<which>(words, plan.state->abi,
                            [&](auto slot, Word word) { return usually(std::get<slot>(plan.given) == word); });
}

// Null unless the stack's last call left a plan that fits this one, and nothing about this one needs a closer look.
template <Call which>
[[gnu::always_inline]] inline Plan* remembered_plan(PathCache::Entry& known, const Symbol& symbol, Word* words) {
    Plan& plan = *reinterpret_cast<Plan*>(&known.memo);
    if (!fits<which>(plan, symbol, words) || !usually(this_thread.thread->depth == 0)) return nullptr;
    return !has_null_buffer(Arguments<which>(words)) || plan.has_null_buffer ? &plan : nullptr;
}

template <Call which>
class Planned : public CallFrame, public Arguments<which> {
  public:
    [[gnu::always_inline]] Planned(Plan& by, Word* words, Caller caller, std::uint8_t depth)
        : CallFrame(*this_thread.thread, caller, depth), Arguments<which>(words), plan(by) {}
    [[gnu::always_inline]] ~Planned() { abandon_if_inside(*plan.recorder); }
    Planned(const Planned&) = delete;
    Planned& operator=(const Planned&) = delete;

    [[nodiscard, gnu::always_inline]] Held hold() const {
        return is_repeat() ? plan.recorder->hold_as_first() : plan.recorder->hold();
    }
    [[nodiscard, gnu::always_inline]] const Abi& abi() const { return plan.state->abi; }
    [[nodiscard, gnu::always_inline]] Requests& requests() const { return plan.state->requests; }

    // A poll and any other call are logged differently.
    [[gnu::always_inline]] void begin(const Held& held) {
        is_poll(which) ? enter_poll(held, plan.record) : enter(held, plan.record);
        keep_model(held);
    }
    [[gnu::always_inline]] void keep_model(const Held& held) {
        if (can_repeat(info(which)) && !plan.recorder->is_shared() && !is_thorough()) plan.model = held->ring.latest();
    }
    // Enters the call as a repeat if `count(held)` agrees, and else changes nothing. This calls no function, so the
    // arguments stay in their registers.
    template <class Count>
    [[gnu::always_inline]] bool begin_repeat(Count count) {
        // Only a thread that was alone has a model.
        if (!usually(plan.model.last_serial != 0)) return false;
        return plan.recorder->hold_if_still_alone([&](const Held& held) __attribute__((always_inline)) {
            const std::uint64_t serial = held->ring.next_serial();
            if (!plan.model.serves(serial) || !count(held)) return false;
            repeat(held, plan.record, plan.model, serial,
                   info(which).has(Trait::collective) ? plan.scope->digest.count : 0);
            return true;
        });
    }
    [[nodiscard, gnu::always_inline]] int forward() const {
        int result = 0;
        if constexpr (concerns_file_data(which)) {
            result = forward_on_file({*plan.state, entered(), plan.scope, AnyArguments(which, &this->word(Arg::file)),
                                      plan.symbol->narrow != nullptr, plan.function});
        } else {
            result = this->template pass_to<int>(plan.function);
        }
        if (result != 0) [[unlikely]] {
            note_failure(*plan.recorder, entered(), result);
        }
        return result;
    }
    // Tracks the request that the call has made, if it is of a kind that makes one.
    [[gnu::always_inline]] void add_request(const Held& held) {
        if constexpr (makes_request(which)) {
            constexpr Arg role = info(which).has(Arg::new_request) ? Arg::new_request : Arg::new_persistent_request;
            if constexpr (info(which).has(Trait::collective)) plan.request.position = entered().position;
            requests().template add<info(which).has(Arg::source)>(held, abi().handle_at(this->word(role)), plan.request,
                                                                  plan.scope, plan.channels, plan.hints[0]);
        }
    }
    [[gnu::always_inline]] void end(const Held& held, int result, bool fruitful = true) {
        is_poll(which) ? leave_poll(held, result == 0, fruitful) : leave(result == 0);
    }

    // For a call that counts nothing when it returns.
    [[gnu::always_inline]] int finish(int result) {
        if (makes_request(which) && result == 0) add_request(hold());
        leave(result == 0);
        return result;
    }

    Plan& plan;
};

}  // namespace rollcall::mpi
