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
}

}  // namespace rollcall::mpi
