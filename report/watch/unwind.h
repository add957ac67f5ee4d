// Finds the frames in a copy of a thread's stack.
#pragma once

#include <vector>

#include "watch/address_space.h"
#include "watch/thread_copy.h"

namespace rollcall::watch {

struct NativeFrame {
    const MappedCode* code = nullptr;
    // In the file. For a frame that was interrupted and made no call, one past where it is.
    std::uint64_t return_address = 0;
    Registers registers = {};
};

struct NativeStack {
    std::vector<NativeFrame> frames;  // innermost first
    bool whole = false;
};

NativeStack unwind(const ThreadCopy& thread, AddressSpace& space);

}  // namespace rollcall::watch
