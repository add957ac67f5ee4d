// Sets each origin's accesses against its targets' windows, and against the other accesses to them.
#pragma once

#include "model/job.h"

namespace rollcall::model {

// Bytes of a target's part of a window.
struct WindowBytes {
    std::int64_t first = 0;
    std::int64_t end = 0;
};

struct Overrun {
    const Process* origin;
    const Reach* reach;
    const Process* target;
    const WindowPart* part;
    WindowBytes bytes;
};

// The accesses that do not lie within their targets' parts.
std::vector<Overrun> overruns(const Job& job);

struct Conflict {
    struct Side {
        const Process* origin;
        const WindowAccess* access;
    };

    Side one;  // of one origin's two, the earlier
    Side other;
    const Process* target;
    WindowBytes bytes;  // that both access
};

// Pairs of accesses that nothing orders, and that MPI does not allow at once. One pair for each two lines, and a few
// at most.
std::vector<Conflict> conflicts(const Job& job);

}  // namespace rollcall::model
