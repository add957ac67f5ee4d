// Asks the dynamic loader.
#include "loader/modules.h"

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

namespace rollcall {
namespace {

// `visit` returns true to stop. It must not call the loader, whose lock is held.
template <class Visit>
void each_module(Visit visit) {
    dl_iterate_phdr(
        [](dl_phdr_info* info, std::size_t, void* data) { return int{(*static_cast<Visit*>(data))(*info)}; }, &visit);
}

std::span<const ElfW(Phdr)> segments(const dl_phdr_info& module) { return {module.dlpi_phdr, module.dlpi_phnum}; }

bool contains(const dl_phdr_info& module, std::uintptr_t address, ElfW(Word) permissions = 0) {
    return std::ranges::any_of(segments(module), [&](const ElfW(Phdr) & segment) {
        return segment.p_type == PT_LOAD && (segment.p_flags & permissions) == permissions &&
               address - (module.dlpi_addr + segment.p_vaddr) < segment.p_memsz;
    });
}

std::string_view build_id_in(std::uintptr_t notes, const ElfW(Phdr) & segment) {
    const std::uintptr_t end = notes + segment.p_memsz;
    const std::uintptr_t alignment = std::max<std::uintptr_t>(segment.p_align, 4);
    const auto aligned = [alignment](std::uintptr_t at) { return (at + alignment - 1) / alignment * alignment; };
    for (std::uintptr_t at = notes; at + sizeof(ElfW(Nhdr)) <= end;) {
        const auto& note = *reinterpret_cast<const ElfW(Nhdr)*>(at);
        const std::uintptr_t contents = aligned(at + sizeof(note) + note.n_namesz);
        at = aligned(contents + note.n_descsz);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
            contents + note.n_descsz <= end) {
            return {reinterpret_cast<const char*>(contents), note.n_descsz};
        }
    }
    return {};
}

Module describe(const dl_phdr_info& info) {
    Module module{.loaded_name = info.dlpi_name, .bias = info.dlpi_addr};
    for (const ElfW(Phdr) & segment : segments(info)) {
        const std::uintptr_t start = module.bias + segment.p_vaddr;
        if (segment.p_type == PT_DYNAMIC) module.dynamic = reinterpret_cast<const ElfW(Dyn)*>(start);
        if (segment.p_type == PT_NOTE && module.build_id.empty() && contains(info, start)) {
            module.build_id = build_id_in(start, segment);
        }
    }
    return module;
}

}  // namespace

std::string Module::path() const {
    std::array<char, PATH_MAX> resolved{};
    const char* name = loaded_name.empty() ? "/proc/self/exe" : loaded_name.c_str();
    return realpath(name, resolved.data()) != nullptr ? resolved.data() : loaded_name;
}

std::vector<Module> loaded_modules() {
    std::vector<Module> modules;
    each_module([&](const dl_phdr_info& info) {
        modules.push_back(describe(info));
        return false;
    });
    return modules;
}

std::optional<Module> module_at(std::uintptr_t address) {
    std::optional<Module> module;
    each_module([&](const dl_phdr_info& info) {
        if (contains(info, address)) module = describe(info);
        return module.has_value();
    });
    return module;
}

std::optional<std::uintptr_t> bias_of_code(std::uintptr_t address) {
    std::optional<std::uintptr_t> bias;
    each_module([&](const dl_phdr_info& module) {
        if (contains(module, address, PF_X | PF_R)) bias = module.dlpi_addr;
        return bias.has_value();
    });
    return bias;
}

bool has_text(const Module& module, std::string_view text) {
    std::vector<std::string_view> data;
    std::vector<std::string_view> code;
    each_module([&](const dl_phdr_info& info) {
        if (info.dlpi_addr != module.bias) return false;
        for (const ElfW(Phdr) & segment : segments(info)) {
            if (segment.p_type != PT_LOAD || (segment.p_flags & (PF_R | PF_W)) != PF_R) continue;
            ((segment.p_flags & PF_X) != 0 ? code : data)
                .emplace_back(reinterpret_cast<const char*>(module.bias + segment.p_vaddr), segment.p_filesz);
        }
        return true;
    });
    // Older linkers put the constants in with the code.
    return std::ranges::any_of(data.empty() ? code : data, [text](std::string_view bytes) {
        return memmem(bytes.data(), bytes.size(), text.data(), text.size()) != nullptr;
    });
}

bool is_our_code(const void* address) {
    return bias_of_code(reinterpret_cast<std::uintptr_t>(address)) ==
           bias_of_code(reinterpret_cast<std::uintptr_t>(&is_our_code));
}

std::uint64_t library_loads() {
    std::uint64_t loads = 0;
    each_module([&](const dl_phdr_info& module) {
        loads = module.dlpi_adds;
        return true;
    });
    return loads;
}

std::uint64_t library_unloads() {
    std::uint64_t unloads = 0;
    each_module([&](const dl_phdr_info& module) {
        unloads = module.dlpi_subs;
        return true;
    });
    return unloads;
}

}  // namespace rollcall
