// Tells which ABI an MPI library has by what it exports, since sites give their libraries all kinds of names.
#pragma once

#include <cstdint>

namespace rollcall {

enum class AbiFamily : std::uint8_t { unknown, open_mpi, mpich, standard };

// `standard_version` is the major number from MPI_Abi_get_version: negative under any other ABI, or without that call.
template <class Exports>
AbiFamily abi_family(Exports exports, int standard_version) {
    // MPI_DUP_FN in MPICH's ABI. The libraries that its relatives build for the standard ABI lack it.
    if (exports("MPIR_Dup_fn")) return AbiFamily::mpich;
    if (standard_version > 0) return standard_version == 1 ? AbiFamily::standard : AbiFamily::unknown;
    return exports("ompi_mpi_comm_world") ? AbiFamily::open_mpi : AbiFamily::unknown;
}

}  // namespace rollcall
