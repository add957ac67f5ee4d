// How to tell that a library has been linked into another file, where its calls pass no wrapper.
#pragma once

#include <array>
#include <string_view>

#include "format/unseen.h"

namespace rollcall {

struct StaticLibrary {
    format::Unseen which;
    std::string_view prefix;    // a file that imports such names uses the shared library
    std::string_view landmark;  // a shared library that exports this is the library itself
    // A file that holds it imports these, so no other need be searched. The first is common, and is looked for in the
    // program alone: some shared libraries have gigabytes of data.
    std::string_view common_import;
    std::string_view rare_import;
    std::array<std::string_view, 2> texts;  // of its own; they outlast `strip`
};

inline constexpr std::array<StaticLibrary, 5> static_libraries{{
    {format::Unseen::mpi, "MPI_", "PMPI_Comm_rank", "sched_yield", "", {"MPIR_CVAR_ERROR_CHECKING", "Invalid MPI_Op"}},
    {format::Unseen::mpi,
     "MPI_",
     "PMPI_Comm_rank",
     "sched_yield",
     "",
     {"OMPI_MCA_", "MPI_ERR_TRUNCATE: message truncated"}},
    {format::Unseen::hdf5,
     "H5",
     "H5Iget_type",
     "flock",
     "MPI_File_set_atomicity",
     {"HDF5_DISABLE_VERSION_CHECK", "HDF5 library version: "}},
    {format::Unseen::netcdf,
     "nc_",
     "nc_inq_libvers",
     "flock",
     "H5Pset_attr_creation_order",
     {"_NCProperties", "NetCDF: Not a valid ID"}},
    {format::Unseen::pnetcdf,
     "ncmpi_",
     "ncmpi_inq_libvers",
     "",
     "MPI_File_set_view",
     {"PNETCDF_SAFE_MODE", "NetCDF: Not a valid ID"}},
}};

}  // namespace rollcall
