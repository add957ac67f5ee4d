// Libraries are known by their names, by where they are installed, and by having no source lines.
#include "model/owners.h"

#include <algorithm>
#include <initializer_list>

#include "common/libraries.h"

namespace rollcall::model {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_named(std::string_view path, Names starts) {
    return std::ranges::any_of(starts, [name = base_name(path)](auto start) { return name.starts_with(start); });
}

bool has_part(std::string_view path, Names parts) {
    return std::ranges::any_of(parts, [path](auto part) { return path.find(part) != std::string_view::npos; });
}

bool is_in_python_package(std::string_view path) { return has_part(path, {"/site-packages/", "/dist-packages/"}); }

// Code that is compiled into the program from a header that is not the user's.
bool is_library_header(std::string_view file) {
    return file.starts_with("/usr/include/") ||
           has_part(file, {"/include/c++/", "/boost/", "/highfive/", "/include/petsc", "/include/dolfinx/"});
}

}  // namespace

bool is_scaffolding(std::string_view module) {
    return is_named(module, {"libmpi.so", "libmpi_mpifh", "libmpi_usempi", "libmpi_cxx", "libmpi_abi.so", "libmpich",
                             "libmpifort", "libmpicxx", "libmca_", "libopen-pal.", "libpmpi.so", "libhdf5",
                             "libnetcdff", "libpnetcdf", "librollcall"}) ||
           is_named(module, {"libc.so", "libc-2", "libpthread", "libgfortran", "libstdc++", "libgcc_s", "libgomp",
                             "libomp.", "libiomp5", "libasan.", "ld-", "libffi", "libpython3", "python3"}) ||
           has_part(module, {"/lib-dynload/", "-packages/mpi4py/", "-packages/h5py/", "-packages/netCDF4/"});
}

bool is_scaffolding(const Site& frame) {
    // A Fortran compiler makes up a `main` of its own.
    const bool starts_fortran = frame.function == "main" && has_part(base_name(frame.file), {".f", ".F"});
    return starts_fortran || frame.function == "_start" || frame.file.starts_with("<frozen ") ||
           frame.file.ends_with("/runpy.py");
}

bool is_known_library(std::string_view module) {
    return is_scaffolding(module) || is_in_python_package(module) ||
           is_named(module, {"libnetcdf", "libcgns", "libboost_mpi", "libpetsc", "libscalapack", "libfftw3", "libHYPRE",
                             "libdarshan", "libslepc", "libdolfinx", "libadios2"});
}

Owner owner_of(const Site& frame, std::string_view libraries) {
    if (named_by_user(libraries, frame.file) || named_by_user(libraries, frame.module)) return Owner::library;
    if (frame.is_python()) {
        if (is_python_library(frame.file)) return Owner::library;
        return is_in_python_package(frame.file) || has_part(frame.file, {"/lib/python3"}) ? Owner::unknown
                                                                                          : Owner::user;
    }
    if (is_known_library(frame.module) || is_library_header(frame.file)) return Owner::library;
    return frame.installed || frame.line == 0 ? Owner::unknown : Owner::user;
}

}  // namespace rollcall::model
