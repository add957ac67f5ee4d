// Runs the checks of one call, and logs what they find.
#include "mpi/checks.h"

#include "mpi/argument_checks.h"

namespace rollcall::mpi {

bool check_call(const Admission& admission, const Symbol& symbol, Word* words) noexcept {
    State& state = *admission.state;
    const AnyArguments call(symbol.call, words);
    if (call.row.shape == Shape::init || call.row.shape == Shape::session_init || call.row.shape == Shape::abort) {
        return false;
    }
    Held held = state.recorder.hold();
    const format::Scope* scope =
        state.scope_of(held, call.row.has(Arg::file)     ? call.get(Arg::file)
                             : call.row.has(Arg::window) ? state.abi.handle(call.get(Arg::window))
                                                         : state.abi.handle(call.get(Arg::comm)));
    const format::ScopeNumber number = scope != nullptr ? scope->number : format::ScopeNumber::none;
    bool found = false;
    const auto log = [&](format::Mistake mistake) {
        if (mistake.fault == format::Fault::none) return;
        mistake.call = symbol.call;
        mistake.path = admission.path;
        mistake.scope = number;
        mistake.serial = held->header.calls + 1;
        mistake.thread = this_thread.thread->number;
        held->mistakes.add(mistake);
        found = true;
    };

    // Nothing may be asked of MPI any more. With sessions, it may start again.
    if (held->header.stage == format::Stage::finalized) {
        if ((held->header.flags & format::Header::sessions) != 0) return false;
        log({.fault = format::Fault::after_finalize,
             .other_call = Call::Finalize,
             .other_path = held->header.finalize_path});
        return found;
    }
    // A thread that is still alone may be overtaken by a new one before its call is in the log.
    if (held->threads.all().size() > 1 || state.thread_checks.may_clash(call.row)) {
        log(state.thread_checks.check(held, {symbol.call, admission.path}, scope));
    }
    if ((admission.flags & format::Record::by_hdf5) == 0) {
        log(check_arguments(held, state, call, scope, symbol.narrow != nullptr));
    }
    return found;
}

}  // namespace rollcall::mpi
