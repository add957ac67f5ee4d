// Tells which ABI an MPI library has by what it exports, since sites give their libraries all kinds of names.
#pragma once

#include <cstdint>

namespace rollcall {

enum class AbiFamily : std::uint8_t { unknown, open_mpi, mpich, standard };

// `find(name)` gives the address of a symbol of the loaded library, or null. MPI need not have started.
template <class Find>
AbiFamily abi_family(Find find) {
    // MPI_DUP_FN in MPICH's ABI. The libraries that its relatives build for the standard ABI lack it.
    if (find("MPIR_Dup_fn") != nullptr) return AbiFamily::mpich;
    int major = -1;
    int minor = -1;
    if (void* ask = find("PMPI_Abi_get_version")) reinterpret_cast<int (*)(int*, int*)>(ask)(&major, &minor);
    if (major > 0) return major == 1 ? AbiFamily::standard : AbiFamily::unknown;
    return find("ompi_mpi_comm_world") != nullptr ? AbiFamily::open_mpi : AbiFamily::unknown;
}

}  // namespace rollcall
