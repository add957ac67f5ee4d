// Tells the user's own code from the libraries that make calls on its behalf.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace rollcall {

enum class Origin : std::uint8_t { user, library, hdf5, mpi, python };

namespace libraries {

using namespace std::string_view_literals;

inline constexpr std::array mpi{"libmpi.so"sv,    "libmpich.so"sv,   "libmca_"sv,       "mca_"sv,
                                "libopen-pal."sv, "libpmpi.so"sv,    "libmpi_abi.so"sv, "libmpi_gnu"sv,
                                "libmpi_intel"sv, "libmpi_cray.so"sv};
inline constexpr std::array hdf5{"libhdf5.so"sv,       "libhdf5-"sv,          "libhdf5_openmpi.so"sv,
                                 "libhdf5_mpich.so"sv, "libhdf5_serial.so"sv, "libhdf5_debug.so"sv,
                                 "librollcall_vol"sv};
inline constexpr std::array others{
    "libmpi_"sv,     "libmpifort"sv, "libmpichfort"sv, "libmpicxx"sv, "libmpichcxx"sv,  "libhdf5"sv,  "libnetcdf"sv,
    "libpnetcdf"sv,  "libcgns"sv,    "libboost_mpi"sv, "libpetsc"sv,  "libscalapack"sv, "libfftw3"sv, "libHYPRE"sv,
    "libdarshan"sv,  "libslepc"sv,   "libdolfinx"sv,   "libadios2"sv, "libc.so"sv,      "libc-2"sv,   "libpthread"sv,
    "libgfortran"sv, "libstdc++"sv,  "libgcc_s"sv,     "ld-"sv,       "librollcall"sv};
inline constexpr std::array python{"libpython3"sv, "python3"sv, "libffi"sv};
inline constexpr std::array python_folders{"/site-packages/"sv, "/dist-packages/"sv, "/lib-dynload/"sv};
// A user's own folder may be named like a package, so the name alone is not enough.
inline constexpr std::array python_files{"/h5py/_hl/"sv,        "/mpi4py/util/"sv,      "/mpi4py/futures/"sv,
                                         "-packages/mpi4py/"sv, "-packages/netCDF4/"sv, "-packages/h5netcdf/"sv,
                                         "-packages/tables/"sv, "-packages/dolfinx/"sv, "-packages/mpi4py_fft/"sv,
                                         "-packages/adios2/"sv, "<frozen "sv,           "/contextlib.py"sv,
                                         "/_debian_h5py_"sv};

// ROLLCALL_LIBRARIES: more, as parts of paths between colons.
inline bool named_by_user(std::string_view path) {
    const char* setting = std::getenv("ROLLCALL_LIBRARIES");
    for (std::string_view rest = setting != nullptr ? setting : ""; !rest.empty();) {
        const std::string_view part = rest.substr(0, rest.find(':'));
        if (!part.empty() && path.find(part) != std::string_view::npos) return true;
        rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    }
    return false;
}

}  // namespace libraries

inline Origin origin_of_module(std::string_view path) {
    const std::string_view name = path.substr(path.rfind('/') + 1);
    const auto starts = [name](std::string_view prefix) { return name.starts_with(prefix); };
    const auto within = [path](std::string_view part) { return path.find(part) != std::string_view::npos; };
    if (std::ranges::any_of(libraries::mpi, starts)) return Origin::mpi;
    if (std::ranges::any_of(libraries::hdf5, starts)) return Origin::hdf5;
    if (std::ranges::any_of(libraries::others, starts)) return Origin::library;
    if (std::ranges::any_of(libraries::python, starts) || std::ranges::any_of(libraries::python_folders, within)) {
        return Origin::python;
    }
    return libraries::named_by_user(path) ? Origin::library : Origin::user;
}

inline bool is_python_library(std::string_view file) {
    const auto within = [file](std::string_view part) { return file.find(part) != std::string_view::npos; };
    return file.ends_with(".pyx") || file.ends_with(".pxi") || std::ranges::any_of(libraries::python_files, within) ||
           libraries::named_by_user(file);
}

}  // namespace rollcall
