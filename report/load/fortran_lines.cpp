// Pairs a procedure's call instructions with its `call` statements, which unoptimised code has in the same order.
#include "load/fortran_lines.h"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <fstream>
#include <map>
#include <vector>

namespace rollcall::load {
namespace {

// The code of an x86-64 binary, and the routines that it takes from libraries.
class Code {
  public:
    explicit Code(Elf* elf) {
        GElf_Shdr header;
        for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf, section)) != nullptr;) {
            Elf_Data* data = gelf_getshdr(section, &header) != nullptr ? elf_getdata(section, nullptr) : nullptr;
            if (data == nullptr || data->d_buf == nullptr) continue;
            if (header.sh_type == SHT_RELA) add_imports(elf, data, elf_getscn(elf, header.sh_link));
            if ((header.sh_flags & SHF_EXECINSTR) == 0) continue;
            sections_[header.sh_addr] = {static_cast<const char*>(data->d_buf), data->d_size};
        }
    }

    // The routine that is called by the instruction that ends here, if there is one.
    [[nodiscard]] std::string_view callee_before(GElf_Addr end) const {
        if (bytes(end - 6, 2) == "\xff\x15") return import_at(operand_before(end));
        if (bytes(end - 5, 1) != "\xe8") return {};
        // A stub of the procedure linkage table, which jumps after a few bytes of prefixes at most.
        const GElf_Addr stub = operand_before(end);
        const std::size_t jump = bytes(stub, 7).find("\xff\x25");
        return jump != std::string_view::npos ? import_at(operand_before(stub + jump + 6)) : std::string_view();
    }

  private:
    void add_imports(Elf* elf, Elf_Data* relocations, Elf_Scn* symbols) {
        GElf_Shdr header;
        GElf_Rela relocation;
        GElf_Sym symbol;
        if (gelf_getshdr(symbols, &header) == nullptr) return;
        for (int at = 0; gelf_getrela(relocations, at, &relocation) != nullptr; ++at) {
            const auto index = static_cast<int>(GELF_R_SYM(relocation.r_info));
            if (index == 0 || gelf_getsym(elf_getdata(symbols, nullptr), index, &symbol) == nullptr) continue;
            if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
                imports_[relocation.r_offset] = name;
        }
    }
    [[nodiscard]] std::string_view import_at(GElf_Addr slot) const {
        const auto found = imports_.find(slot);
        return found != imports_.end() ? found->second : std::string_view();
    }
    [[nodiscard]] std::string_view bytes(GElf_Addr address, std::size_t count) const {
        const auto section = sections_.lower_bound(address);
        if (section == sections_.end() || address - section->first >= section->second.size()) return {};
        return section->second.substr(address - section->first, count);
    }
    [[nodiscard]] GElf_Addr operand_before(GElf_Addr end) const {
        std::int32_t distance = 0;
        bytes(end - 4, 4).copy(reinterpret_cast<char*>(&distance), sizeof(distance));
        return end + distance;
    }

    std::map<GElf_Addr, std::string_view, std::greater<>> sections_;
    std::map<GElf_Addr, std::string_view> imports_;
};

// Up to any comment, in lower case. A quoted string is no word, and nor is what it holds.
std::vector<std::string> words_of(const std::string& line) {
    std::vector<std::string> words(1);
    char quote = 0;
    for (const unsigned char c : line) {
        if (quote == 0 && c == '!') break;
        if ((c == '"' || c == '\'') && (quote == 0 || quote == c)) quote = quote == 0 ? c : 0;
        if (quote == 0 && (std::isalnum(c) != 0 || c == '_')) {
            words.back() += static_cast<char>(std::tolower(c));
        } else if (!words.back().empty()) {
            words.emplace_back();
        }
    }
    if (words.back().empty()) words.pop_back();
    return words;
}

bool ends_procedure(const std::vector<std::string>& words) {
    if (words.empty()) return false;
    const std::string start = words[0] == "end" && words.size() > 1 ? "end" + words[1] : words[0];
    return (words.size() == 1 && (start == "end" || start == "contains")) || start == "endprogram" ||
           start == "endsubroutine" || start == "endfunction";
}

// The lines of a procedure's calls, by the routine's name without HDF5's "_f".
using Calls = std::map<std::string, std::vector<int>>;

Calls calls_in(const std::string& file, int first_line) {
    Calls calls;
    std::ifstream source(file);
    int number = 0;
    for (std::string line; std::getline(source, line);) {
        if (++number < first_line) continue;
        const std::vector<std::string> words = words_of(line);
        if (ends_procedure(words)) break;
        for (std::size_t at = 1; at < words.size(); ++at) {
            const std::string& name = words[at];
            if (words[at - 1] == "call")
                calls[name.substr(0, name.size() - (name.ends_with("_f") ? 2 : 0))].push_back(number);
        }
    }
    return calls;
}

// A generic name stands for symbols such as __h5_gen_MOD_h5awrite_ikind_4_rank_0 and mpi_bcast_f08_.
const std::vector<int>* statements_for(std::string_view symbol, const Calls& calls) {
    constexpr std::string_view in_module = "_MOD_";
    if (const std::size_t at = symbol.find(in_module); at != std::string_view::npos)
        symbol.remove_prefix(at + in_module.size());
    for (std::size_t end = symbol.size(); end != 0 && end != std::string_view::npos; end = symbol.rfind('_', end - 1)) {
        if (const auto found = calls.find(std::string(symbol.substr(0, end))); found != calls.end())
            return &found->second;
    }
    return nullptr;
}

int first_line_of_procedure(Dwarf_Die& unit, Dwarf_Addr address) {
    Dwarf_Die* scopes = nullptr;
    int line = 0;
    for (int at = 0, count = dwarf_getscopes(&unit, address, &scopes); at < count && line == 0; ++at) {
        if (dwarf_tag(&scopes[at]) != DW_TAG_lexical_block) dwarf_decl_line(&scopes[at], &line);
    }
    std::free(scopes);
    return line;
}

}  // namespace

int line_of_fortran_call(Dwfl_Module* module, Dwarf_Die& unit, Dwarf_Addr bias, Dwarf_Addr return_address,
                         const std::string& file, int line) {
    Dwarf_Attribute attribute;
    const char* producer = dwarf_formstring(dwarf_attr(&unit, DW_AT_producer, &attribute));
    const std::string_view compiler = producer != nullptr ? producer : "";
    if (!compiler.starts_with("GNU Fortran")) return line;
    GElf_Addr shift = 0;
    Elf* elf = dwfl_module_getelf(module, &shift);
    GElf_Off offset = 0;
    GElf_Sym procedure;
    const int first_line = first_line_of_procedure(unit, return_address - 1 - bias);
    if (elf == nullptr || first_line == 0 ||
        dwfl_module_addrinfo(module, return_address - 1, &offset, &procedure, nullptr, nullptr, nullptr) == nullptr) {
        return line;
    }
    const Code code(elf);
    const Calls calls = calls_in(file, first_line);
    const GElf_Addr own = return_address - shift;
    const std::vector<int>* lines = statements_for(code.callee_before(own), calls);
    if (lines == nullptr) return line;
    if (lines->size() == 1) return lines->front();

    const std::size_t level = compiler.rfind(" -O");
    if (level != std::string_view::npos && !compiler.substr(level).starts_with(" -O0")) return line;
    std::size_t before = 0;
    std::size_t all = 0;
    for (GElf_Addr start = own - 1 - offset, end = start + 5; end - start <= procedure.st_size; ++end) {
        if (statements_for(code.callee_before(end), calls) != lines) continue;
        ++all;
        before += end < own ? 1 : 0;
    }
    return all == lines->size() && before < all ? (*lines)[before] : line;
}

}  // namespace rollcall::load
