// Calls that wait for no rank that the logs could name: independent I/O, one-sided transfers and matched receives.
#include "mpi/invocation.h"

namespace rollcall::mpi {

int record_local(Recorded& call) {
    format::Scope* scope = nullptr;
    {
        const auto held = call.recorder.hold();
        scope = call.find_scope();
        call.guard.enter();
    }
    const int result = call.forward();
    if (result == 0) {
        const auto held = call.recorder.hold();
        if (call.signature.deferred) call.add_request(scope);
        if (call.has('w') && scope != nullptr) scope->flags |= format::Scope::transferring;
    }
    return call.leave(result);
}

}  // namespace rollcall::mpi
