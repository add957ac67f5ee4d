// A rare or slow MPI call that is being recorded. One wrapper serves a whole family of these, with no plan.
#pragma once

#include "mpi/admission.h"
#include "mpi/checks.h"
#include "recorder/call_guard.h"

namespace rollcall::mpi {

// Keeps MPI's own words for an error.
[[gnu::cold]] void note_failure(Recorder& recorder, const format::Record& during, int result);

// Logs and makes a call that has been checked and found wrong, and that would otherwise only be passed on.
int record_alone(Symbol& symbol, Word* words, Caller caller, const Admission& admission);

class Recorded : public CallGuard, public AnyArguments {
  public:
    enum Checking : std::uint8_t { check_now, already_checked };

    Recorded(Symbol& symbol, Word* words, Caller caller, const Admission& admission, Checking checking = check_now)
        : CallGuard(admission.state->recorder, *this_thread.thread, caller, symbol.call, admission.path,
                    admission.depth),
          AnyArguments(symbol.call, words),
          state(*admission.state),
          abi(state.abi),
          symbol_(symbol) {
        record.outer = admission.outer;
        record.flags = admission.flags;
        if (checking == check_now) check_call(admission, symbol, words);
    }

    [[nodiscard]] Held hold() const { return state.recorder.hold(); }
    [[nodiscard]] Word handle(Arg role) const { return abi.handle(get(role)); }
    [[nodiscard]] bool has_large_counts() const { return symbol_.narrow != nullptr; }

    // Looks up the communicator or window that the call is made on.
    format::Scope* set_scope(const Held& held, Word handle) {
        format::Scope* scope = state.scope_of(held, handle);
        if (scope != nullptr) record.scope = scope->number;
        return scope;
    }

    // The call must have been entered.
    [[nodiscard]] int forward() const {
        const int result = pass_to<int>(symbol_.real.found());
        if (result != 0) note_failure(state.recorder, entered(), result);
        return result;
    }
    int finish(int result) {
        leave(result == 0);
        return result;
    }

    State& state;
    const Abi& abi;

  private:
    Symbol& symbol_;
};

}  // namespace rollcall::mpi
