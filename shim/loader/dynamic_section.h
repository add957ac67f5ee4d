// What a module's dynamic section says. The loader is not asked: a `dlopen` while the process exits runs a library's
// constructors again.
#pragma once

#include <string_view>

#include "loader/modules.h"

namespace rollcall {

// The module's own export of this name, or null.
void* defined_in(const Module& module, std::string_view name);
inline bool defines(const Module& module, std::string_view name) { return defined_in(module, name) != nullptr; }

// Whether it exports or imports a symbol whose name ends so.
bool mentions(const Module& module, std::string_view name);

// Whether the module asks for versioned symbols from that library.
bool needs_versions_of(const Module& module, const Module& library);

// A function that a module calls by name, and the place where the loader puts its address.
struct Import {
    const char* name;
    std::uintptr_t slot;
};
std::vector<Import> imports_of(const Module& module, std::string_view prefix);

}  // namespace rollcall
