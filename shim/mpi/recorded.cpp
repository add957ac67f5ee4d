// Asks MPI why a call failed.
#include "mpi/recorded.h"

#include "mpi/query.h"

namespace rollcall::mpi {

void note_failure(Recorder& recorder, const format::Record& during, int result) {
    std::array<char, 1024> text{};
    int length = 0;
    if (recorder.header().stage != format::Stage::finalized) query::error_string(result, text.data(), &length);
    const Held held = recorder.hold();
    held->ring.mark_failed(during.serial);
    held->incidents.add(format::IncidentKind::failed, during, text.data());
    held->mistakes.mark_failed(during);
    if (State* state = current_state()) state->one_sided.doubt(held, during.scope);
}

int record_alone(Symbol& symbol, Word* words, Caller caller, const Admission& admission) {
    Recorded call(symbol, words, caller, admission, Recorded::already_checked);
    call.enter(call.hold());
    return call.finish(call.forward());
}

}  // namespace rollcall::mpi
