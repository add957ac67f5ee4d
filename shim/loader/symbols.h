// Finds the definitions that calls would have reached without us. No look-up leaves an error for the program's dlerror.
#pragma once

#include <string>

namespace rollcall {

using Dlsym = void* (*)(void* handle, const char* name);
// The one after our own.
Dlsym next_dlsym();

// In the global scope: the first definition, and the next after ours.
void* first_global(const char* name);
void* next_global(const char* name);

// The definition that the module and the libraries it needs give, unless that is ours.
void* symbol_seen_from(const std::string& loaded_name, const char* name);

// The next global definition, or else that of the first library that exports `landmark` too. That library may have
// been loaded with RTLD_LOCAL, as Python loads MPI and HDF5.
void* find_symbol(const char* name, const char* landmark);

}  // namespace rollcall
