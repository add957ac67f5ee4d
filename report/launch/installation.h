// The other parts of rollcall, found relative to this program so that the tree can be moved.
#pragma once

#include <filesystem>

namespace rollcall::launch {

inline std::filesystem::path prefix() {
    return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}
inline std::filesystem::path preload_library() { return prefix() / "lib" / "librollcall.so"; }
inline std::filesystem::path plugin_folder() { return prefix() / "lib" / "rollcall"; }

}  // namespace rollcall::launch
