// What an executable or a library holds, read from its file.
#pragma once

#include <set>
#include <string>

#include "format/unseen.h"

namespace rollcall::doctor {

struct Binary {
    explicit Binary(std::string file);

    std::string path;
    bool is_elf = false;
    bool dynamic = false;      // an executable that the loader starts, so LD_PRELOAD applies
    bool makes_calls = false;  // to an MPI or HDF5 outside itself
    bool has_lines = false;
    std::set<format::Unseen> holds;  // these libraries' code is in it
    std::string hdf5_version;        // of the HDF5 that it holds, if any
    bool holds_parallel_hdf5 = false;
};

// Quick, even for a large library. Sites give MPI and HDF5 all kinds of names, so this is how they are known.
bool exports(const std::string& file, std::string_view symbol);
bool imports(const std::string& file, std::string_view symbol);

}  // namespace rollcall::doctor
