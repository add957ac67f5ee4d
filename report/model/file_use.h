// What one process's log says of where it wrote, and of the files that it opened for itself.
#pragma once

#include <string>
#include <vector>

#include "format/slab.h"
#include "model/sites.h"
#include "model/vocabulary.h"

namespace rollcall::model {

using format::Axis;
using format::Slab;

// What one line accessed, for as long as it kept to a pattern.
struct Region {
    format::Series series;
    format::Values values;
    Call call = Call::none;
    PathId path = PathId::unknown;
    bool reads = false;
    std::uint64_t element_size = 1;  // in an MPI file: the bytes of one number
};

// A dataset or an MPI file, during one open of its file by several ranks.
struct Store {
    std::string file;
    std::string dataset;    // empty for an MPI file, and for a dataset without a path
    bool in_bytes = false;  // an MPI file
    std::size_t dimensions = 1;
    format::Point extent{};  // of a dataset
};

// One process's side of a store.
struct StoreUse {
    std::uint64_t key = 0;    // the same on every rank
    std::uint64_t scope = 0;  // the id of its file's
    Store store;
    bool partial = false;  // some write has no region
    bool atomic = false;   // at some time its file was in MPI's atomic mode
    std::vector<Region> regions = {};
};

// An HDF5 file that a rank opened for itself. The times are those of its host.
struct LoneOpen {
    std::uint64_t place = 0;  // its folder and its name there
    std::string file;
    PathId path = PathId::unknown;
    std::uint64_t opened_ns = 0;
    std::uint64_t closed_ns = 0;  // 0 if no close was seen
    bool writes = false;
    bool creates = false;
    bool existed = false;
    bool networked = false;  // its file system may be the same one on other hosts
};

struct FileUse {
    std::vector<StoreUse> stores;
    std::vector<LoneOpen> lone_opens;
    bool regions_left = false;  // some write or open is in neither, for lack of room
    bool reads_left = false;    // some open for reading is not listed
};

}  // namespace rollcall::model
