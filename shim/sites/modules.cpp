// Asks the dynamic loader.
#include "sites/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <span>
#include <vector>

namespace rollcall {
namespace {

// `visit` returns true to stop. It must not call the loader, whose lock is held.
template <class Visit>
void each_module(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* data) { return int{(*static_cast<Visit*>(data))(*info)}; }, &visit);
}

bool contains(const dl_phdr_info& module, std::uintptr_t address) {
    for (const ElfW(Phdr) & segment : std::span(module.dlpi_phdr, module.dlpi_phnum)) {
        if (segment.p_type == PT_LOAD && address - (module.dlpi_addr + segment.p_vaddr) < segment.p_memsz) return true;
    }
    return false;
}

bool is_ours(const void* symbol) {
    bool ours = false;
    each_module([&](const dl_phdr_info& module) {
        if (!contains(module, reinterpret_cast<std::uintptr_t>(&is_ours))) return false;
        ours = contains(module, reinterpret_cast<std::uintptr_t>(symbol));
        return true;
    });
    return ours;
}

// A failed look-up must not be left for the program's next dlerror().
void* look_up(void* handle, const char* name) {
    void* symbol = dlsym(handle, name);
    if (symbol == nullptr) dlerror();
    return symbol;
}

}  // namespace

std::optional<Module> module_at(std::uintptr_t address) {
    const char* name = nullptr;
    std::uintptr_t bias = 0;
    each_module([&](const dl_phdr_info& module) {
        if (!contains(module, address)) return false;
        name = module.dlpi_name;
        bias = module.dlpi_addr;
        return true;
    });
    if (name == nullptr) return std::nullopt;
    std::array<char, PATH_MAX> resolved{};
    const bool found = realpath(*name != '\0' ? name : "/proc/self/exe", resolved.data()) != nullptr;
    return Module{found ? resolved.data() : name, name, bias};
}

void* symbol_seen_from(const std::string& loaded_name, const char* name) {
    if (loaded_name.empty()) return nullptr;
    void* handle = dlopen(loaded_name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) {
        dlerror();
        return nullptr;
    }
    void* symbol = look_up(handle, name);
    dlclose(handle);
    return symbol != nullptr && !is_ours(symbol) ? symbol : nullptr;
}

void* find_symbol(const char* name) {
    if (void* symbol = look_up(RTLD_NEXT, name)) return symbol;
    std::vector<std::string> names;
    each_module([&](const dl_phdr_info& module) {
        names.emplace_back(module.dlpi_name);
        return false;
    });
    for (const std::string& loaded_name : names) {
        if (void* symbol = symbol_seen_from(loaded_name, name)) return symbol;
    }
    return nullptr;
}

std::uint64_t library_loads() {
    std::uint64_t loads = 0;
    each_module([&](const dl_phdr_info& module) {
        loads = module.dlpi_adds;
        return true;
    });
    return loads;
}

bool needs_versions_of(const Module& module, const char* prefix) {
    const ElfW(Dyn)* entry = nullptr;
    each_module([&](const dl_phdr_info& info) {
        if (info.dlpi_name != module.loaded_name) return false;
        for (const ElfW(Phdr) & segment : std::span(info.dlpi_phdr, info.dlpi_phnum)) {
            if (segment.p_type == PT_DYNAMIC) entry = reinterpret_cast<const ElfW(Dyn)*>(module.bias + segment.p_vaddr);
        }
        return true;
    });
    std::uintptr_t strings = 0;
    std::uintptr_t needs = 0;
    // The loader relocates the address of the strings in place, but not that of the needs.
    for (; entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
        if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
        if (entry->d_tag == DT_VERNEED) needs = module.bias + entry->d_un.d_ptr;
    }
    while (needs != 0 && strings >= module.bias) {
        const auto& need = *reinterpret_cast<const ElfW(Verneed)*>(needs);
        if (std::string_view(reinterpret_cast<const char*>(strings + need.vn_file)).starts_with(prefix)) return true;
        needs = need.vn_next != 0 ? needs + need.vn_next : 0;
    }
    return false;
}

}  // namespace rollcall
