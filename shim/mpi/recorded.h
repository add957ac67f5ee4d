// An MPI call that is being recorded, with its arguments.
#pragma once

#include "mpi/admission.h"
#include "recorder/call_guard.h"

namespace rollcall::mpi {

// Keeps MPI's own words for an error.
[[gnu::cold]] void note_failure(Recorder& recorder, const format::Record& during, int result);

class Recording : public CallGuard {
  public:
    [[gnu::always_inline]] Recording(Call call, Symbol& symbol, Caller caller, const Admission& admission)
        : CallGuard(admission.state->recorder, *this_thread.thread, caller, call, admission.path, admission.depth),
          state(*admission.state),
          abi(state.abi),
          symbol_(symbol) {
        record.outer = admission.outer;
        record.flags = admission.flags;
    }

    [[nodiscard, gnu::always_inline]] Held hold() const { return state.recorder.hold(); }

    // Looks up the communicator, file or window that the call is made on.
    [[gnu::always_inline]] format::Scope* set_scope(const Held& held, Word handle) {
        format::Scope* scope = state.scope_of(held, handle);
        if (scope != nullptr) record.scope = scope->number;
        return scope;
    }

    State& state;
    const Abi& abi;

  protected:
    [[nodiscard, gnu::always_inline]] int checked(int result) const {
        if (result != 0) [[unlikely]] {
            note_failure(state.recorder, entered(), result);
        }
        return result;
    }

    Symbol& symbol_;
};

// For the bodies that are compiled once for each row.
template <Call which>
class Recorded : public Recording, public Arguments<which> {
  public:
    using Role = typename Arguments<which>::Role;
    static constexpr const CallInfo& row = info(which);

    [[gnu::always_inline]] Recorded(Symbol& symbol, Word* words, Caller caller, const Admission& admission)
        : Recording(which, symbol, caller, admission), Arguments<which>(words) {}

    [[nodiscard, gnu::always_inline]] Word handle(Role role) const { return abi.handle(this->word(role)); }
    [[nodiscard, gnu::always_inline]] bool has_large_counts() const { return symbol_.narrow != nullptr; }
    [[nodiscard, gnu::always_inline]] std::int64_t count(Role role) const {
        return has_large_counts() ? static_cast<std::int64_t>(this->word(role)) : this->integer(role);
    }

    [[gnu::always_inline]] format::Scope* find_scope(const Held& held) {
        if constexpr (row.has(Arg::comm)) return set_scope(held, handle(Arg::comm));
        if constexpr (row.has(Arg::window)) return set_scope(held, handle(Arg::window));
        // Files are pointers in every ABI.
        if constexpr (row.has(Arg::file)) return set_scope(held, this->word(Arg::file));
        return nullptr;
    }

    // The call must have been entered.
    [[nodiscard, gnu::always_inline]] int forward() const {
        return checked(this->template pass_to<int>(symbol_.real.found()));
    }

    // Tracks the request that the call has made, if it is of a kind that makes one.
    [[gnu::always_inline]] void add_request(const Held& held, format::Scope* scope, const Ends& ends = {}) {
        if constexpr (makes_request(which)) {
            constexpr bool persistent = row.has(Arg::new_persistent_request);
            const Word key = abi.handle_at(this->word(persistent ? Arg::new_persistent_request : Arg::new_request));
            state.requests.add(held, key, entered(), scope,
                               persistent ? format::Handle::persistent : format::Handle::active, ends);
        }
    }

    // A poll and any other call are logged differently.
    [[gnu::always_inline]] void begin(const Held& held) { is_poll(which) ? enter_poll(held) : enter(held); }
    [[gnu::always_inline]] void end(const Held& held, int result, bool fruitful) {
        is_poll(which) ? leave_poll(held, result == 0, fruitful) : leave(held, result == 0);
    }
};

// For the bodies that serve a whole family of rare, slow calls.
class AnyRecorded : public Recording, public AnyArguments {
  public:
    AnyRecorded(Symbol& symbol, Word* words, Caller caller, const Admission& admission)
        : Recording(symbol.call, symbol, caller, admission), AnyArguments(symbol.call, words) {}

    [[nodiscard]] Word handle(Arg role) const { return abi.handle(get(role)); }
    [[nodiscard]] int forward() const { return checked(pass_to<int>(symbol_.real.found())); }
    int finish(int result) {
        leave(hold(), result == 0);
        return result;
    }
};

}  // namespace rollcall::mpi
