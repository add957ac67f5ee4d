// Follows the reads and writes of MPI files: which bytes they reach, and whether a write was lost.
#pragma once

#include <atomic>

#include "process/arguments.h"
#include "recorder/recorder.h"

namespace rollcall::mpi {

class State;

constexpr bool accesses_file(const CallInfo& row) { return row.has(Arg::file) && row.has(Arg::buffer); }

// Whether a call is made by `forward_on_file`.
constexpr bool concerns_file_data(Call call) {
    return accesses_file(info(call)) || call == Call::File_set_view || call == Call::File_sync ||
           call == Call::File_set_atomicity;
}

// A call that has been entered. `scope` is null if its file is not tracked.
struct FileCall {
    State& state;
    const format::Record& record;
    const format::Scope* scope;
    AnyArguments arguments;
    bool has_large_count;
    void* function;
};
int forward_on_file(const FileCall& call);

// HDF5 has put some file into atomic mode, and nothing says which.
inline constinit std::atomic<bool> hdf5_was_atomic = false;

}  // namespace rollcall::mpi
