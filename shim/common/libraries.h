// Tells the user's Python files from the libraries that make calls on their behalf.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace rollcall {

// `setting` is the value of ROLLCALL_LIBRARIES: parts of paths between colons.
inline bool named_by_user(std::string_view setting, std::string_view path) {
    while (!setting.empty()) {
        const std::string_view part = setting.substr(0, setting.find(':'));
        if (!part.empty() && path.find(part) != std::string_view::npos) return true;
        setting.remove_prefix(std::min(setting.size(), part.size() + 1));
    }
    return false;
}

inline bool is_python_library(std::string_view file) {
    using namespace std::string_view_literals;
    // A user's own folder may be named like a package, so the name alone is not enough.
    constexpr std::array parts{"/h5py/_hl/"sv,        "/mpi4py/util/"sv,      "/mpi4py/futures/"sv,
                               "-packages/mpi4py/"sv, "-packages/netCDF4/"sv, "-packages/h5netcdf/"sv,
                               "-packages/tables/"sv, "-packages/dolfinx/"sv, "-packages/mpi4py_fft/"sv,
                               "-packages/adios2/"sv, "<frozen "sv,           "/contextlib.py"sv,
                               "/_debian_h5py_"sv};
    const auto within = [file](std::string_view part) { return file.find(part) != std::string_view::npos; };
    return file.ends_with(".pyx") || file.ends_with(".pxi") || std::ranges::any_of(parts, within);
}

}  // namespace rollcall
