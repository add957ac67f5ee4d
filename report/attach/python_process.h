// Finds the CPython in a process that has not told us of it, and reads a thread's frames.
#pragma once

#include <vector>

#include "common/python/interpreter.h"
#include "watch/address_space.h"

namespace rollcall::attach {

struct PythonFrame {
    python::Frame frame;
    std::uint64_t entered_at = 0;  // where on the C stack it runs; 0 if that is not known
};

class PythonProcess {
  public:
    PythonProcess(pid_t pid, watch::AddressSpace& space);

    [[nodiscard]] bool is_present() const { return runtime_ != 0; }
    // Whether its frames can be read.
    [[nodiscard]] bool is_known() const { return layout_.version != 0; }

    // Innermost first. The thread must be still.
    [[nodiscard]] std::vector<PythonFrame> frames(pid_t tid) const;
    [[nodiscard]] std::optional<python::Location> locate(const python::Frame& frame) const;

  private:
    void choose_layout(std::uint32_t version);
    [[nodiscard]] python::Address thread_state(pid_t tid) const;

    pid_t pid_;
    python::Address runtime_ = 0;
    python::Layout layout_;
    std::uint64_t first_interpreter_ = 0;  // offset in `_PyRuntime`
    std::uint64_t first_thread_ = 0;       // offset in an interpreter's state
};

}  // namespace rollcall::attach
