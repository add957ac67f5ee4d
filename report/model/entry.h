// One call that a process made, and the calls that its log still holds.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/call_kinds.h"
#include "model/sites.h"

namespace rollcall::model {

using format::Result;

struct Entry {
    Call call = Call::none;
    Call outer = Call::none;  // the program's HDF5 or netCDF call that this one serves
    std::uint16_t thread = 0;
    std::uint8_t depth = 0;  // how many recorded calls it was made inside
    Result result = Result::not_returned;

    bool by_hdf5 = false;          // a call that HDF5 or netCDF made
    bool by_library = false;       // a close that HDF5 made by itself
    bool allocates = false;        // an open that gave a dataset its storage
    bool collective_mode = false;  // of an HDF5 transfer

    // In the archive only. Until the scope's next entry, each call repeats the one `period` calls back. If `coarse`,
    // it repeats the call and the path, but maybe not the arguments.
    bool coarse = false;
    std::uint16_t period = 0;

    PathId path = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;
    Serial serial = 0;
    std::uint64_t position = 0;  // in the scope's sequence of collectives, from 1; 0 outside it

    // In a collective every rank must give the same four, unless one holds its "any" value.
    std::int32_t peer = format::no_peer;  // root, destination or target
    std::int32_t tag = 0;                 // operation, mode or send tag
    std::int64_t bytes = 0;
    std::uint64_t signature = 0;  // of the type, or of what must agree in the text
    std::uint64_t agreement = 0;  // the hash of the call and those four, which the scope's digest sums up

    // Of a receive or a probe.
    std::int32_t source = format::no_peer;
    std::int32_t receive_tag = 0;

    // What a send holds, and what a receive has room for.
    Portion sent;
    Portion room;

    std::uint64_t object = 0;  // a file's inode or an HDF5 object's address, which tells that two names are one thing
    std::uint64_t share = 0;   // where counts vary by rank: this rank's part of a sum that must come to zero
    std::string text;          // a file's path; for HDF5, the object's name and then "key=value" fields

    [[nodiscard]] Shape shape() const { return info(call).shape; }
    // The call as the program made it: an MPI call inside HDF5 goes by the HDF5 call.
    [[nodiscard]] Call programs_call() const { return outer != Call::none ? outer : call; }
    // How many requests a wait or a test was given.
    [[nodiscard]] std::int64_t requests() const { return bytes; }
};

// Whether the call is the start of opening a file on a communicator.
inline bool opens_parallel_file(const Entry& entry) { return starts_parallel_open(info(entry.programs_call()).shape); }

// A scope's digest as it once stood.
struct Checkpoint {
    format::ScopeNumber scope = format::ScopeNumber::none;
    format::Digest digest;
};

struct History {
    std::vector<Entry> ring;  // oldest first
    std::vector<Entry> archive;
    std::vector<Checkpoint> checkpoints;
    bool intact = false;
};

}  // namespace rollcall::model
