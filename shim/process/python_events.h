// What the Python interpreter is in the middle of, where that explains a call or the lack of one.
#pragma once

#include "process/process.h"

namespace rollcall {

// From now on, notes each exception that nothing catches, each sys.exit, and what a test runner does.
void listen_to_python(const Process& process);

// Adds an incident for an exception in flight, the garbage collector or interpreter shutdown. The collector's has the
// value 1 if it was only a reference count that reached 0. The thread must be recording.
void note_python_state(const format::Record& during) noexcept;

// Adds an incident if the next call comes from a `finally`, an `except` or an `__exit__` that has an exception in hand.
// The way there is not the usual one, so it is enough to ask when a stack is new.
void note_python_handler(format::PathIndex path) noexcept;

}  // namespace rollcall
