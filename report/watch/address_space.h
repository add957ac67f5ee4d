// The programs and libraries that another process has mapped: their symbols, and their tables for unwinding.
#pragma once

#include <elfutils/libdw.h>
#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "load/machine_code.h"

namespace rollcall::watch {

// Addresses here are the file's own, as the linker gave them.
class ElfFile {
  public:
    struct Symbol {
        std::uint64_t start;
        std::uint64_t size;
        std::string_view name;
    };

    // Takes over `elf`, which is null for a file that cannot be read. Such a file has nothing in it.
    ElfFile(Elf* elf, std::uint32_t stamp);

    // What to subtract from an address in a mapping of this file's code.
    [[nodiscard]] std::uint64_t bias(std::uint64_t mapped_at, std::uint64_t file_offset) const;
    // Every name of the function that holds the address.
    std::span<const Symbol> function_at(std::uint64_t address);
    std::optional<std::uint64_t> address_of(const std::string& name);
    bool defines(const std::string& name) { return address_of(name).has_value(); }
    // The name of the routine in another file that the instruction before this address calls, if it does.
    std::string_view import_called_before(std::uint64_t return_address);
    // How to find the caller of the code at this address. Null if the file does not say.
    Dwarf_Frame* rule_at(std::uint64_t address);

    [[nodiscard]] std::string build_id() const;
    [[nodiscard]] std::uint32_t stamp() const { return stamp_; }

  private:
    const std::vector<Symbol>& symbols();

    std::unique_ptr<Elf, decltype(&elf_end)> elf_;
    std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> unwind_table_;
    std::uint32_t stamp_;
    std::optional<std::vector<Symbol>> symbols_;  // by address
    std::optional<load::Code> code_;
    std::map<std::string, std::optional<std::uint64_t>> addresses_;
    std::map<std::uint64_t, std::unique_ptr<Dwarf_Frame, void (*)(void*)>> rules_;
};

// The ranks of a host map the same files, and each is read once.
using ElfFiles = std::map<std::string, ElfFile>;

struct MappedCode {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t file_offset = 0;
    std::string path;  // as the process knows it
    std::string identity;
    bool replaced = false;  // the path no longer leads to this file
    bool is_program = false;

    // Set by `AddressSpace::code_at`.
    ElfFile* file = nullptr;
    std::uint64_t bias = 0;
};

class AddressSpace {
  public:
    AddressSpace(pid_t pid, ElfFiles& files);

    // Null if no file's code is there.
    const MappedCode* code_at(std::uint64_t address);
    [[nodiscard]] const std::vector<MappedCode>& all_code() const { return code_; }
    // A path by which we can open the file. It differs for a process in a container.
    [[nodiscard]] std::string path_from_here(const MappedCode& code) const;

  private:
    [[nodiscard]] ElfFile& open_file(const MappedCode& code) const;

    pid_t pid_;
    ElfFiles* files_;
    std::vector<MappedCode> code_;  // by address
};

}  // namespace rollcall::watch
