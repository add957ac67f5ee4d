// Look-ups through the dynamic loader.
#include "loader/symbols.h"

#include <dlfcn.h>

#include "loader/dynamic_section.h"

namespace rollcall {
namespace {

void* look_up(void* handle, const char* name) {
    void* symbol = next_dlsym()(handle, name);
    if (symbol == nullptr) dlerror();
    return symbol;
}

}  // namespace

// A sanitizer calls dlsym before its own memory is ready.
[[gnu::no_sanitize_address]] Dlsym next_dlsym() {
    static constinit Dlsym known = nullptr;
    Dlsym next = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (next != nullptr) return next;
    const auto of_glibc = reinterpret_cast<Dlsym>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
    next = reinterpret_cast<Dlsym>(of_glibc(RTLD_NEXT, "dlsym"));
    __atomic_store_n(&known, next, __ATOMIC_RELAXED);
    return next;
}

void* first_global(const char* name) { return look_up(RTLD_DEFAULT, name); }
void* next_global(const char* name) { return look_up(RTLD_NEXT, name); }

void* symbol_seen_from(const std::string& loaded_name, const char* name) {
    if (loaded_name.empty()) return nullptr;
    void* handle = dlopen(loaded_name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) {
        dlerror();
        return nullptr;
    }
    void* symbol = look_up(handle, name);
    dlclose(handle);
    return symbol != nullptr && !is_our_code(symbol) ? symbol : nullptr;
}

void* find_symbol(const char* name, const char* landmark) {
    if (void* symbol = next_global(name)) return symbol;
    for (const Module& module : loaded_modules()) {
        void* symbol = defines(module, landmark) ? defined_in(module, name) : nullptr;
        if (symbol != nullptr && !is_our_code(symbol)) return symbol;
    }
    return nullptr;
}

}  // namespace rollcall
