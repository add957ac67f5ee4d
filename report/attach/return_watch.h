// Tells whether a call returns. Samples cannot: a loop around one call is in the same place at nearly every look.
#pragma once

#include "attach/samples.h"
#include "common/small_file.h"
#include "watch/unwind.h"

namespace rollcall::attach {

class ReturnWatch {
  public:
    // `caller` is the index of the frame that made the call.
    ReturnWatch(const watch::ThreadCopy& thread, const watch::NativeStack& stack, std::size_t caller);

    // With a later copy of the thread, inside a call again or still.
    void compare(const watch::ThreadCopy& thread, const watch::NativeStack& stack, std::size_t caller);
    [[nodiscard]] Progress progress() const;

  private:
    pid_t tid_;
    Descriptor counter_;
    // Where there is no counter.
    watch::Registers registers_;
    std::uint64_t variables_;
    bool changed_ = false;
};

}  // namespace rollcall::attach
