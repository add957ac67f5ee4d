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

int line_of_fortran_call(Dwfl_Module* module, const Code& code, Dwarf_Die& unit, Dwarf_Addr bias,
                         Dwarf_Addr return_address, const std::string& file, int line) {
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
