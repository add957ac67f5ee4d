// Notes in the log each library whose calls cannot be recorded, so that the job never reads as clean.
#pragma once

#include "format/unseen.h"
#include "loader/modules.h"
#include "recorder/recorder.h"

namespace rollcall {

// Both take the lock.
void note_unseen(Recorder& recorder, format::Unseen library, const Module& module);
void note_static_libraries(Recorder& recorder, const Module& module);

}  // namespace rollcall
