// The calling thread's Python frames, as places in the log.
#pragma once

#include <vector>

#include "common/python/host.h"
#include "recorder/recorder.h"

namespace rollcall {

// A frame of a path, and where it is on the C stack. That puts Python's frames and native ones in one order.
struct PlacedFrame {
    format::PlaceIndex place;
    std::uintptr_t stack;
};

// A native frame of the interpreter's own.
struct InterpreterCall {
    std::uintptr_t return_address;
    std::uintptr_t stack;
};

class PythonFrames {
  public:
    using Interpreter = python::Interpreter<python::OwnMemory>;

    explicit PythonFrames(Recorder& recorder);

    [[nodiscard]] const python::Host& host() const { return host_; }
    [[nodiscard]] bool known() const { return host_.kind == python::Host::Kind::known; }
    [[nodiscard]] bool shutting_down() const { return known() && host_.shutting_down(); }
    [[nodiscard]] const Interpreter& interpreter() const { return interpreter_; }

    // It differs whenever `frames` would.
    [[nodiscard]] std::uint64_t hash(python::Address thread_state) const;
    // Innermost first, as `calls` is.
    std::vector<PlacedFrame> frames(python::Address thread_state, std::span<const InterpreterCall> calls);

    static format::PlaceIndex add(const Held& held, const python::Location& location);

  private:
    format::PlaceIndex place_of(const python::Frame& frame);

    Recorder& recorder_;
    python::Host host_;
    Interpreter interpreter_;
    WordMap<format::PlaceIndex> places_;
};

}  // namespace rollcall
