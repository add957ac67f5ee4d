// What an executable or a library holds, read from its file.
#pragma once

#include <string>

namespace rollcall::doctor {

struct Binary {
    explicit Binary(std::string file);

    std::string path;
    bool is_elf = false;
    bool dynamic = false;      // an executable that the loader starts, so LD_PRELOAD applies
    bool makes_calls = false;  // to an MPI or HDF5 outside itself
    bool has_lines = false;
    bool holds_mpi = false;
    bool holds_open_mpi = false;
    std::string hdf5_version;  // of the HDF5 that it holds, if any
    bool holds_parallel_hdf5 = false;
};

}  // namespace rollcall::doctor
