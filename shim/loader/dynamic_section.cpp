// Reads the tables that the loader reads.
#include "loader/dynamic_section.h"

#include <span>

namespace rollcall {
namespace {

// Null if the module has none. The loader relocates some of these addresses in place, and not others.
template <class T>
const T* table_of(const Module& module, ElfW(Sxword) tag) {
    for (const ElfW(Dyn)* entry = module.dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        const std::uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return reinterpret_cast<const T*>(address < module.bias ? module.bias + address : address);
    }
    return nullptr;
}

// A table's size in bytes, or a string's offset. 0 if the module has no such entry.
std::size_t value_of(const Module& module, ElfW(Sxword) tag) {
    for (const ElfW(Dyn)* entry = module.dynamic; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == tag) return entry->d_un.d_val;
    }
    return 0;
}

struct Candidates {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
};

// The symbols that may have this name: its bucket's in GNU's hash table, or else all.
Candidates candidates(const Module& module, std::string_view name) {
    struct GnuHeader {
        std::uint32_t buckets, first_symbol, filter_words, filter_shift;
    };
    const auto* header = table_of<GnuHeader>(module, DT_GNU_HASH);
    if (header == nullptr || header->buckets == 0) {
        const auto* old_table = table_of<std::uint32_t>(module, DT_HASH);
        return {0, old_table != nullptr ? old_table[1] : 0};
    }
    std::uint32_t hash = 5381;
    for (const char c : name) hash = hash * 33 + static_cast<unsigned char>(c);
    const auto* filter = reinterpret_cast<const ElfW(Addr)*>(header + 1);
    const auto* buckets = reinterpret_cast<const std::uint32_t*>(filter + header->filter_words);
    const std::uint32_t* chains = buckets + header->buckets;
    const std::uint32_t first = buckets[hash % header->buckets];
    if (first == 0) return {};
    std::uint32_t last = first;
    while ((chains[last - header->first_symbol] & 1U) == 0) ++last;
    return {first, last + 1};
}

}  // namespace

void* defined_in(const Module& module, std::string_view name) {
    const auto* symbols = table_of<ElfW(Sym)>(module, DT_SYMTAB);
    const char* strings = table_of<char>(module, DT_STRTAB);
    if (symbols == nullptr || strings == nullptr) return nullptr;
    for (auto [at, end] = candidates(module, name); at < end; ++at) {
        const ElfW(Sym) & symbol = symbols[at];
        if (symbol.st_shndx != SHN_UNDEF && name == strings + symbol.st_name) {
            return reinterpret_cast<void*>(module.bias + symbol.st_value);
        }
    }
    return nullptr;
}

bool mentions(const Module& module, std::string_view name) {
    const std::string_view strings(table_of<char>(module, DT_STRTAB), value_of(module, DT_STRSZ));
    return strings.find(std::string(name) + '\0') != std::string_view::npos;
}

std::vector<Import> imports_of(const Module& module, std::string_view prefix) {
    const auto* symbols = table_of<ElfW(Sym)>(module, DT_SYMTAB);
    const char* strings = table_of<char>(module, DT_STRTAB);
    std::vector<Import> imports;
    for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), std::pair(DT_RELA, DT_RELASZ)}) {
        const std::span relocations(table_of<ElfW(Rela)>(module, table), value_of(module, size) / sizeof(ElfW(Rela)));
        for (const ElfW(Rela) & relocation : relocations) {
            const auto type = ELF64_R_TYPE(relocation.r_info);
            if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
            const char* name = strings + symbols[ELF64_R_SYM(relocation.r_info)].st_name;
            if (std::string_view(name).starts_with(prefix))
                imports.push_back({name, module.bias + relocation.r_offset});
        }
    }
    return imports;
}

bool needs_versions_of(const Module& module, const Module& library) {
    const std::string_view name = table_of<char>(library, DT_STRTAB) + value_of(library, DT_SONAME);
    const char* strings = table_of<char>(module, DT_STRTAB);
    for (const char* at = table_of<char>(module, DT_VERNEED); at != nullptr;) {
        const auto& need = *reinterpret_cast<const ElfW(Verneed)*>(at);
        if (name == strings + need.vn_file) return true;
        at = need.vn_next != 0 ? at + need.vn_next : nullptr;
    }
    return false;
}

}  // namespace rollcall
