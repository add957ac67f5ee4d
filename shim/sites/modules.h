// The libraries loaded in this process, and the symbols they define.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace rollcall {

struct Module {
    std::string path;         // with links resolved
    std::string loaded_name;  // as the loader knows it; empty for the program
    std::uintptr_t bias = 0;
};

std::optional<Module> module_at(std::uintptr_t address);

// The definition that the module and the libraries it needs give, unless that is ours.
void* symbol_seen_from(const std::string& loaded_name, const char* name);

// The next definition after ours, even in a library that was loaded with RTLD_LOCAL, as Python loads MPI.
void* find_symbol(const char* name);

// Grows whenever a library is loaded.
std::uint64_t library_loads();

// Whether the module asks for versioned symbols from a library whose name starts with `prefix`.
bool needs_versions_of(const Module& module, const char* prefix);

}  // namespace rollcall
