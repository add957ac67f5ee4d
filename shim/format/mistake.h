// A call that breaks a rule which one rank can check alone, and the count of handles that a line has not freed.
#pragma once

#include "format/fields.h"
#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

enum class Fault : std::uint8_t {
    none,
    // Of an argument.
    negative,
    not_positive,
    out_of_range,  // `limit` is the largest that is allowed
    null_pointer,  // of a buffer, `limit` is how many elements it should hold
    null_handle,
    not_a_handle,
    freed,        // the other call freed it
    uncommitted,  // the other call made it
    predefined,   // and so cannot be freed
    in_place,
    same_buffers,
    unsuited_type,  // the operation does not apply to the type
    unsuited_call,  // nor may this call use it
    unknown_constant,
    grid_too_large,  // `value` is how many ranks it needs, and `limit` how many there are
    // Of threads. `value` is the `ThreadLevel`, and the other call is another thread's.
    shared_scope,
    not_main_thread,
    not_serialized,
    finalize_off_main,
    // The other call is MPI_Finalize.
    during_finalize,
    after_finalize,
};

constexpr bool is_of_argument(Fault fault) { return fault <= Fault::grid_too_large; }

enum class ThreadLevel : std::uint8_t { single, funneled, serialized, multiple };

enum class Certainty : std::uint8_t {
    suspected,  // a fault only if MPI refuses the call
    tolerated,  // the standard forbids it, and some MPI gives it a meaning
    proved,
};

// Written before the call is made, since MPI may end the process inside it. One stands for all repeats on its path.
struct Mistake {
    Fault fault = Fault::none;
    Certainty certainty = Certainty::proved;
    std::uint8_t parameter = 0;  // its place in the call's row
    std::uint8_t failed = 0;     // the call returned an error, or was left by an error handler
    Call call = Call::none;
    Call other_call = Call::none;
    PathIndex path = PathIndex::unknown;
    PathIndex other_path = PathIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t element = -1;  // of an array
    std::uint64_t serial = 0;   // the call's, unless another thread's call came in between
    std::int64_t value = 0;     // an operation's is its place in `reduction_names`, from 1
    std::int64_t limit = 0;
    std::uint16_t thread = 0;
    Text<46> type;  // the datatype's name, where it matters
};
static_assert(sizeof(Mistake) == 96);

// The datatypes, operations or groups that one call on one path has made. Once the table is full, its last entry counts
// all others, and has no path.
struct Tally {
    // How many handles a process follows at once. Any more are not counted.
    static constexpr std::uint64_t most_alive = 16384;

    Call call = Call::none;
    std::uint16_t unused = 0;
    PathIndex path = PathIndex::unknown;
    std::uint64_t alive = 0;
    std::uint64_t peak = 0;
    std::uint64_t rises = 0;      // how often the peak rose with some recorded call since the last time
    std::uint64_t last_rise = 0;  // the process's count of calls then
};
static_assert(sizeof(Tally) == 40);

}  // namespace rollcall::format
