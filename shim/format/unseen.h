// The libraries that a process may use without rollcall seeing their calls.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace rollcall::format {

// The first is an MPI with an unknown ABI. The others are linked statically.
enum class Unseen : std::uint8_t { mpi_abi, mpi, hdf5, netcdf, pnetcdf };
inline constexpr std::array<std::string_view, 5> unseen_names{"MPI", "MPI", "HDF5", "netCDF", "PnetCDF"};

constexpr std::string_view name_of(Unseen library) { return unseen_names[static_cast<std::size_t>(library)]; }

}  // namespace rollcall::format
