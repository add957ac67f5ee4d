// The libraries loaded in this process.
#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace rollcall {

struct Module {
    std::string loaded_name;  // as the loader knows it; empty for the program
    std::uintptr_t bias = 0;
    const ElfW(Dyn) * dynamic = nullptr;
    std::string build_id;  // its bytes; empty if the linker gave it none

    // With links resolved.
    [[nodiscard]] std::string path() const;
};

// In the order in which they were loaded.
std::vector<Module> loaded_modules();
std::optional<Module> module_at(std::uintptr_t address);
inline std::optional<Module> module_at(const void* address) {
    return module_at(reinterpret_cast<std::uintptr_t>(address));
}
// The bias of the module that has code at this address.
std::optional<std::uintptr_t> bias_of_code(std::uintptr_t address);
// Whether the text is among the module's constants.
bool has_text(const Module& module, std::string_view text);
bool is_our_code(const void* address);

// Grows whenever a library is loaded.
std::uint64_t library_loads();
// Grows whenever one is unloaded, which frees its addresses for another.
std::uint64_t library_unloads();

}  // namespace rollcall
