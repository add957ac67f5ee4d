// Reads from a call instruction which routine of another module it calls.
#pragma once

#include <gelf.h>

#include <cstdint>
#include <map>
#include <string_view>

namespace rollcall::load {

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

}  // namespace rollcall::load
