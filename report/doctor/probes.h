// Asks the loader, the launcher, MPI and Python about themselves, each in a child process. None runs the job.
#pragma once

#include "doctor/command_line.h"

namespace rollcall::doctor {

struct Loaded {
    Words libraries;
    Words failures;  // why it would not start

    // Python only.
    std::string python_version;
    bool python_is_known = false;
    Words imported;   // the packages that bind MPI or HDF5
    Words installed;  // others of them, which a package that the script uses may import
};

// The executable must be dynamic.
Loaded loaded_by_program(const Invocation& program);
Loaded loaded_by_python(const Invocation& python);

// "Open MPI 5.0.8", "MPICH 4.3.1", "Intel MPI 2021.16"; empty if it cannot be told.
std::string version_of_mpi(const std::string& library, const Settings& settings);
// Also "Slurm", "Flux", "PALS" and "LSF".
std::string version_of_launcher(const Invocation& launcher);

}  // namespace rollcall::doctor
