// Logs the calls that break a rule about epochs, buffers or requests.
#pragma once

#include "recorder/recorder.h"

namespace rollcall::mpi {

// A call, and where the program made it.
struct CallAt {
    Call call = Call::none;
    format::PathIndex path = format::PathIndex::unknown;

    explicit operator bool() const { return call != Call::none; }
};

// The first few of each kind stay, and a loop's repeats count as one. Unless `details` has a serial, it
// is dated by the latest call.
[[gnu::cold]] void note_lapse(const Held& held, format::LapseKind kind, CallAt at, CallAt other = {},
                              format::Lapse details = {});

}  // namespace rollcall::mpi
