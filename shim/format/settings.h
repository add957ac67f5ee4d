// The settings and names that the recorder and the rollcall program must read alike.
#pragma once

#include <strings.h>

#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>

namespace rollcall::format {

inline constexpr const char* default_folder = "rollcall-logs";
// A FIFO in the node-local folder. The watchdog holds it open as this descriptor, and wakes when it is written to.
inline constexpr const char* bell_name = "bell";
inline constexpr int bell_descriptor = 3;
inline constexpr const char* watchdog_pid_name = "watchdog";

inline constexpr std::uint64_t mebibyte = 1U << 20U;
inline constexpr std::uint64_t default_memory = 8 * mebibyte;
inline constexpr std::uint64_t least_memory = 2 * mebibyte;
inline constexpr std::uint64_t most_memory = 1024 * mebibyte;

// A variable that is on or off, such as ROLLCALL_THOROUGH. The watchdog complains of a word that is neither.
inline bool is_on(const char* variable) {
    const char* setting = std::getenv(variable);
    const auto is = [setting](const char* word) { return strcasecmp(setting, word) == 0; };
    return setting != nullptr && (is("1") || is("yes") || is("true") || is("on"));
}

// No shell expands the `~` of `--dir=~/logs`, or of a variable that is quoted or set by a module file.
inline std::string expand_home(const std::string& path) {
    const char* home = std::getenv("HOME");
    const bool from_home = path == "~" || path.starts_with("~/");
    // A folder that is named `~` invites `rm -r ~`.
    return from_home ? (home != nullptr && *home != '\0' ? home : ".") + path.substr(1) : path;
}

// ROLLCALL_MEMORY: "16", "16M", "16 MiB", "4096k" or "1G". A bare number is in MiB.
inline std::optional<std::uint64_t> parse_memory(const char* text) {
    char* unit = nullptr;
    double bytes = std::strtod(text, &unit);
    while (*unit == ' ') ++unit;
    const char prefix = *unit == '\0' ? 'm' : static_cast<char>(*unit++ | 0x20);
    if (*unit != '\0' && strcasecmp(unit, "b") != 0 && strcasecmp(unit, "ib") != 0) return std::nullopt;
    bytes *= prefix == 'k' ? 1024 : prefix == 'm' ? mebibyte : prefix == 'g' ? 1024 * mebibyte : 0;
    if (bytes >= least_memory && bytes <= most_memory) return static_cast<std::uint64_t>(bytes);
    return std::nullopt;
}

}  // namespace rollcall::format
