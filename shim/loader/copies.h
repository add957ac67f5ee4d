// Which copy of a library a call would have reached without us. A process may hold several, as Python wheels bring
// their own. A copy is known by its landmark: any symbol that every release has, and that we do not export.
#pragma once

#include <cstdint>
#include <string_view>

namespace rollcall {

// The landmark of the copy that serves the code at `caller`. `file_prefix` starts the library's file name.
void* landmark_for(std::uintptr_t caller, const char* landmark, std::string_view file_prefix);

// Another tool's wrapper, which every call would have reached without us. Null if there is none after ours.
void* next_interposer(const char* name, const char* landmark);

}  // namespace rollcall
