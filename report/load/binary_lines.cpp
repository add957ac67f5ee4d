// Reads DWARF and symbols through libdw.
#include "load/binary_lines.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <strings.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "format/path.h"
#include "load/debug_entries.h"
#include "load/fortran_lines.h"
#include "load/tail_calls.h"

namespace rollcall::load {
namespace {

// By the system, conda, Spack or EasyBuild. A program is the user's wherever it lies.
bool is_installed_library(const std::filesystem::path& module) {
    if (module.filename().string().find(".so") == std::string::npos) return false;
    if (module.string().starts_with("/usr/lib") || module.string().starts_with("/lib")) return true;
    const std::filesystem::path prefix = module.parent_path().parent_path();
    std::error_code ignored;
    return module.parent_path().filename().string().starts_with("lib") &&
           std::ranges::any_of(std::array{"conda-meta", ".spack", "easybuild"},
                               [&](const char* mark) { return std::filesystem::exists(prefix / mark, ignored); });
}

std::string readable(const std::string& symbol) {
    char* demangled =
        symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr) : nullptr;
    std::string name = demangled != nullptr ? demangled : symbol;
    std::free(demangled);  // NOLINT(*-no-malloc)
    return name;
}

// In any language's spelling.
bool is_of_mpi_or_hdf5(const std::string& function) {
    return std::ranges::any_of(
        std::array{"mpi_", "pmpi_", "h5", "nc_", "ncmpi_", "nf_", "nf90", "nfmpi_"},
        [&](std::string_view start) { return strncasecmp(function.c_str(), start.data(), start.size()) == 0; });
}

std::string source_path(Dwarf_Die& unit, const char* file) {
    if (file == nullptr) return {};
    return (std::filesystem::path(text_of(unit, DW_AT_comp_dir)) / file).lexically_normal();
}

}  // namespace

BinaryLines::BinaryLines(const model::Module& module) : path_(module.path), installed_(is_installed_library(path_)) {
    static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                          .find_debuginfo = dwfl_standard_find_debuginfo,
                                          .section_address = dwfl_offline_section_address,
                                          .debuginfo_path = nullptr};
    struct stat status{};
    if (stat(path_.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
    session_.reset(dwfl_begin(&callbacks));
    if (!session_) return;
    Dwfl_Module* found = dwfl_report_elf(session_.get(), path_.c_str(), path_.c_str(), -1, 0, true);
    dwfl_report_end(session_.get(), nullptr, nullptr);
    if (found == nullptr) return;
    const unsigned char* id = nullptr;
    GElf_Addr id_address = 0;
    const int id_size = std::max(dwfl_module_build_id(found, &id, &id_address), 0);
    const bool same = !module.build_id.empty()
                          ? std::string(id, id + id_size).starts_with(module.build_id)
                          : module.stamp == 0 || module.stamp == format::module_stamp(status.st_size, status.st_mtime);
    GElf_Addr shift = 0;
    Elf* elf = dwfl_module_getelf(found, &shift);
    if (!same || elf == nullptr) return;
    module_ = found;
    code_.emplace(elf);
}

std::string BinaryLines::symbol(std::uint64_t return_address) const {
    const char* name = module_ != nullptr ? dwfl_module_addrname(module_, return_address - 1) : nullptr;
    return name != nullptr ? name : "";
}

std::vector<model::Site> BinaryLines::inlined_frames(std::uint64_t return_address) const {
    const model::Site outermost{.function = readable(symbol(return_address)),
                                .module = path_,
                                .offset = return_address,
                                .installed = installed_};
    std::vector<model::Site> frames{outermost};
    std::optional<Unit> unit = module_ != nullptr ? unit_at(module_, return_address - 1) : std::nullopt;
    if (!unit) return frames;
    const Dwarf_Addr call = return_address - 1 - unit->bias;
    Dwarf_Line* line = dwarf_getsrc_die(&unit->entry, call);
    Dwarf_Files* files = nullptr;
    if (line == nullptr || dwarf_getsrcfiles(&unit->entry, &files, nullptr) != 0) return frames;

    for (Dwarf_Die& scope : scopes_at(unit->entry, call)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine) continue;
        frames.back().file =
            source_path(unit->entry, dwarf_filesrc(files, number_of(scope, DW_AT_call_file), nullptr, nullptr));
        frames.back().line = static_cast<int>(number_of(scope, DW_AT_call_line));
        frames.emplace_back(outermost).function = readable(linker_name_of(scope));
    }
    model::Site& innermost = frames.back();
    innermost.file = source_path(unit->entry, dwarf_linesrc(line, nullptr, nullptr));
    dwarf_lineno(line, &innermost.line);
    innermost.line =
        line_of_fortran_call(module_, *code_, unit->entry, unit->bias, return_address, innermost.file, innermost.line);
    return frames;
}

std::vector<model::Site> BinaryLines::frames(std::uint64_t return_address, std::string_view next_symbol) const {
    std::vector<model::Site> all = inlined_frames(return_address);
    if (module_ == nullptr) return all;
    // A library's function may have left no frame of its own, or may have no name there.
    GElf_Addr shift = 0;
    dwfl_module_getelf(module_, &shift);
    const model::Site callee{.function = readable(std::string(code_->callee_before(return_address - shift))),
                             .module = path_};
    if (!callee.function.empty() && !is_of_mpi_or_hdf5(callee.name())) all.back().called = callee.name();
    for (const std::uint64_t jump : tail_calls_after(module_, return_address, next_symbol)) {
        std::ranges::move(inlined_frames(jump), std::back_inserter(all));
    }
    return all;
}

}  // namespace rollcall::load
