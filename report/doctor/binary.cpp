// Reads ELF files through libdw, which also finds separate debug information.
#include "doctor/binary.h"

#include <elfutils/libdwfl.h>
#include <gelf.h>

#include <algorithm>
#include <array>
#include <memory>

#include "common/small_file.h"
#include "common/static_libraries.h"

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
        if (section != SHN_UNDEF && name == "PMPI_Comm_rank") binary.holds.insert(format::Unseen::mpi);
    }
}

bool has_dynamic_symbol(const std::string& file, std::string_view name, bool defined) {
    const Descriptor opened(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    elf_version(EV_CURRENT);
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(opened.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
        Elf_Data* symbols = elf_getdata(section, nullptr);
        GElf_Sym symbol;
        for (int index = 1; gelf_getsym(symbols, index, &symbol) != nullptr; ++index) {
            const char* found = elf_strptr(elf.get(), header.sh_link, symbol.st_name);
            if (found != nullptr && name == found) return (symbol.st_shndx != SHN_UNDEF) == defined;
        }
    }
    return false;
}

void find_libraries(std::string_view bytes, Binary& binary) {
    const auto has = [bytes](std::string_view text) { return bytes.find(text) != std::string_view::npos; };
    for (const StaticLibrary& library : static_libraries) {
        if (std::ranges::all_of(library.texts, has)) binary.holds.insert(library.which);
    }
    if (!binary.holds.contains(format::Unseen::hdf5)) return;
    constexpr std::string_view mark = "HDF5 library version: ";
    for (std::size_t at = 0; (at = bytes.find(mark, at)) != std::string_view::npos && binary.hdf5_version.empty();) {
        at += mark.size();
        binary.hdf5_version = bytes.substr(at, bytes.find_first_not_of("0123456789.", at) - at);
    }
    binary.holds_parallel_hdf5 = has("H5Pset_fapl_mpio");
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
    if (const char* bytes = elf_rawfile(elf, &size)) find_libraries({bytes, size}, *this);
}

bool exports(const std::string& file, std::string_view symbol) { return has_dynamic_symbol(file, symbol, true); }
bool imports(const std::string& file, std::string_view symbol) { return has_dynamic_symbol(file, symbol, false); }

}  // namespace rollcall::doctor
