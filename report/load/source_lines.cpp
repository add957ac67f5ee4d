// Reads DWARF and symbols through libdw.
#include "load/source_lines.h"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>

#include "format/log.h"
#include "load/fortran_lines.h"

namespace rollcall::load {
namespace {

template <class T>
using Malloced = std::unique_ptr<T, decltype([](T* memory) { std::free(memory); })>;

// Code inlined from an installed header, such as MPI's C++ bindings, is not the user's.
bool is_installed_header(std::string_view file) {
    return file.starts_with("/usr/include/") || file.find("/include/c++/") != std::string_view::npos ||
           file.find("/boost/") != std::string_view::npos || file.find("/highfive/") != std::string_view::npos;
}

class Binary {
  public:
    explicit Binary(const std::string& path) {
        static const Dwfl_Callbacks callbacks{.find_elf = dwfl_build_id_find_elf,
                                              .find_debuginfo = dwfl_standard_find_debuginfo,
                                              .section_address = dwfl_offline_section_address,
                                              .debuginfo_path = nullptr};
        struct stat status{};
        if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
        stamp_ = format::module_stamp(status.st_size, status.st_mtime);
        session_.reset(dwfl_begin(&callbacks));
        if (!session_) return;
        module_ = dwfl_report_elf(session_.get(), path.c_str(), path.c_str(), -1, 0, true);
        dwfl_report_end(session_.get(), nullptr, nullptr);
    }

    // A module that has been rebuilt since the run would give wrong lines.
    void describe(const model::CodeAddress& address, model::Site& site) const {
        if (module_ == nullptr || (address.stamp != 0 && address.stamp != stamp_)) return;
        const Dwarf_Addr call = address.return_address - 1;
        if (const char* symbol = dwfl_module_addrname(module_, call)) {
            const Malloced<char> readable(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr));
            site.function = readable ? readable.get() : symbol;
        }
        Dwarf_Addr bias = 0;
        Dwarf_Die unit{};
        if (!find_unit(call, unit, bias)) return;
        Dwarf_Line* line = dwarf_getsrc_die(&unit, call - bias);
        const char* file = line != nullptr ? dwarf_linesrc(line, nullptr, nullptr) : nullptr;
        if (file == nullptr) return;
        dwarf_lineno(line, &site.line);
        if (is_installed_header(file)) step_out_of_headers(unit, call - bias, file, site.line);
        Dwarf_Attribute attribute;
        const char* folder = dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &attribute));
        site.file = (std::filesystem::path(folder != nullptr ? folder : "") / file).lexically_normal();
        site.line = line_of_fortran_call(module_, unit, bias, address.return_address, site.file, site.line);
    }

  private:
    // By walking the units: clang writes no table of their addresses.
    bool find_unit(Dwarf_Addr address, Dwarf_Die& found, Dwarf_Addr& bias) const {
        for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module_, unit, &bias)) != nullptr;) {
            if (dwarf_haspc(unit, address - bias) <= 0) continue;
            found = *unit;
            return true;
        }
        return false;
    }

    static void step_out_of_headers(Dwarf_Die& unit, Dwarf_Addr address, const char*& file, int& line) {
        Dwarf_Die* found = nullptr;
        const int innermost = dwarf_getscopes(&unit, address, &found);
        const Malloced<Dwarf_Die> abstract(found);
        Dwarf_Files* files = nullptr;
        if (innermost <= 0 || dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return;
        found = nullptr;
        const int count = dwarf_getscopes_die(abstract.get(), &found);
        const Malloced<Dwarf_Die> scopes(found);
        for (int at = 0; at < count && is_installed_header(file); ++at) {
            Dwarf_Attribute attribute;
            Dwarf_Word call_file = 0;
            Dwarf_Word call_line = 0;
            if (dwarf_formudata(dwarf_attr(&found[at], DW_AT_call_file, &attribute), &call_file) != 0 ||
                dwarf_formudata(dwarf_attr(&found[at], DW_AT_call_line, &attribute), &call_line) != 0) {
                continue;
            }
            if (const char* caller = dwarf_filesrc(files, call_file, nullptr, nullptr)) file = caller;
            line = static_cast<int>(call_line);
        }
    }

    std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, dwfl_end};
    Dwfl_Module* module_ = nullptr;
    std::uint32_t stamp_ = 0;
};

}  // namespace

model::Paths::Resolver source_line_resolver() {
    return [binaries = std::make_shared<std::map<std::string, Binary>>()](
               const model::CodeAddress& address) -> std::optional<model::Site> {
        model::Site site{.module = address.module};
        binaries->try_emplace(address.module, address.module).first->second.describe(address, site);
        // Where a call made after main has returned leads back to.
        if (site.function == "_start" || site.module.empty()) return std::nullopt;
        return site;
    };
}

}  // namespace rollcall::load
