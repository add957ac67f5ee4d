// Follows the loader's choice among the copies of a library.
#include "loader/copies.h"

#include "loader/dynamic_section.h"
#include "loader/symbols.h"

namespace rollcall {

// The loader prefers the global scope to a module's own dependencies, unless symbol versions decide.
void* landmark_for(std::uintptr_t caller, const char* landmark, std::string_view file_prefix) {
    const std::optional<Module> module = module_at(caller);
    void* own = module ? symbol_seen_from(module->loaded_name, landmark) : nullptr;
    void* global = first_global(landmark);
    if (own != nullptr && own != global) {
        const bool is_the_library = module_at(own)->bias == module->bias;
        if (global == nullptr || is_the_library || needs_versions_of(*module, file_prefix)) return own;
    }
    return global != nullptr ? global : find_symbol(landmark, landmark);
}

void* next_interposer(const char* name, const char* landmark) {
    void* next = next_global(name);
    const std::optional<Module> module = module_at(next);
    return module && !defines(*module, landmark) ? next : nullptr;
}

}  // namespace rollcall
