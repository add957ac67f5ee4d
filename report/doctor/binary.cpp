// Reads ELF files through libdw, which also finds separate debug information.
#include "doctor/binary.h"

#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <memory>

namespace rollcall::doctor {
namespace {

void read_symbols(Dwfl_Module* module, Binary& binary) {
    constexpr std::array prefixes{"MPI_", "mpi_", "H5", "h5", "__h5", "nc_"};
    const int count = dwfl_module_getsymtab(module);
    for (int index = 1; index < count; ++index) {
        GElf_Sym symbol;
        GElf_Addr address = 0;
        GElf_Word section = SHN_UNDEF;
        const char* found = dwfl_module_getsym_info(module, index, &symbol, &address, &section, nullptr, nullptr);
        const std::string_view name = found != nullptr ? found : "";
        binary.makes_calls |= section == SHN_UNDEF && std::ranges::any_of(prefixes, [&](const char* prefix) {
                                  return name.starts_with(prefix);
                              });
        binary.holds_mpi |= section != SHN_UNDEF && name == "PMPI_Init";
        binary.holds_open_mpi |= section != SHN_UNDEF && name == "ompi_mpi_comm_world";
    }
    // An executable holds a copy of Open MPI's variables even where the library is shared.
    binary.holds_open_mpi &= binary.holds_mpi;
}

// By HDF5's own texts, which outlast `strip`.
void find_hdf5(std::string_view bytes, Binary& binary) {
    constexpr std::string_view mark = "HDF5 library version: ";
    if (bytes.find("HDF5_DISABLE_VERSION_CHECK") == std::string_view::npos) return;
    for (std::size_t at = 0; (at = bytes.find(mark, at)) != std::string_view::npos && binary.hdf5_version.empty();) {
        at += mark.size();
        binary.hdf5_version = bytes.substr(at, bytes.find_first_not_of("0123456789.", at) - at);
    }
    binary.holds_parallel_hdf5 = bytes.find("H5Pset_fapl_mpio") != std::string_view::npos;
}

}  // namespace

Binary::Binary(std::string file) : path(std::move(file)) {
    static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_standard_find_debuginfo};
    const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
    Dwfl_Module* module = dwfl_report_elf(session.get(), path.c_str(), path.c_str(), -1, 0, true);
    GElf_Addr bias = 0;
    Elf* elf = module != nullptr ? dwfl_module_getelf(module, &bias) : nullptr;
    if (elf == nullptr) return;
    is_elf = true;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(elf, index, &segment) != nullptr; ++index) dynamic |= segment.p_type == PT_INTERP;
    read_symbols(module, *this);
    has_lines = dwfl_module_getdwarf(module, &bias) != nullptr;
    std::size_t size = 0;
    if (const char* bytes = elf_rawfile(elf, &size)) find_hdf5({bytes, size}, *this);
}

}  // namespace rollcall::doctor
