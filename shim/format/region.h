// Who wrote where: the log's rows for shared datasets and files, their regions, and files opened without MPI-IO.
#pragma once

#include "format/calls.h"
#include "format/fields.h"
#include "format/path.h"
#include "format/slab.h"

namespace rollcall::format {

// A dataset or an MPI file, during one open of its file by several ranks.
struct Store {
    enum Flag : std::uint8_t {
        in_bytes = 1,  // an MPI file
        partial = 2,   // some write to it has no region
        atomic = 4,    // at some time its file was in MPI's atomic mode
    };

    std::uint64_t key = 0;    // the same on every rank; 0 while the row is being filled
    std::uint64_t scope = 0;  // the id of its file's
    Point extent{};           // of a dataset, when it was last written
    std::uint32_t regions = 0;
    std::uint8_t dimensions = 1;
    std::uint8_t flags = 0;
    Text<74> dataset;
    Text<64> file;
};
static_assert(sizeof(Store) == 200);

// What one line accessed in a store, for as long as it kept to a pattern.
struct Region {
    Series series;
    Values values;
    std::uint32_t store = 0;  // its row
    PathIndex path = PathIndex::unknown;
    Call call = Call::none;
    std::uint8_t reads = 0;
    std::uint8_t element_size = 1;  // in an MPI file: the bytes of one number
    std::uint32_t unused = 0;
};
static_assert(sizeof(Region) == 416);

// An HDF5 file that a rank opened for itself, in a job of several.
struct LoneOpen {
    enum Flag : std::uint32_t {
        writes = 1,
        creates = 2,
        existed = 4,
        networked = 8,  // its file system may be the same one on other hosts
    };

    std::uint64_t place = 0;      // its folder and its name there; 0 while the row is being filled
    std::uint64_t opened_ns = 0;  // by the host's clock, once the open had returned
    std::uint64_t closed_ns = 0;  // before the close began; 0 if that has not come
    PathIndex path = PathIndex::unknown;
    std::uint32_t flags = 0;
    Text<64> file;
};
static_assert(sizeof(LoneOpen) == 96);

}  // namespace rollcall::format
