// A process id means something only in its own PID namespace, and containers give each rank one.
#pragma once

#include "common/file_identity.h"
#include "common/small_file.h"

namespace rollcall {

// 0 if it cannot be told.
inline std::uint64_t own_pid_namespace() { return inode_of("/proc/self/ns/pid"); }

// Whether the ids in /proc are those of our namespace. `unshare --pid` without `--mount-proc` leaves the outer ones.
inline bool proc_shows_own_namespace() {
    const std::string status = read_small_file("/proc/self/status");
    // This process's id in each namespace, from that of /proc inwards.
    constexpr std::string_view ids = "\nNSpid:\t";
    const std::size_t line = status.find(ids);
    if (line == std::string::npos) return !status.empty();
    return status.find('\t', line + ids.size()) > status.find('\n', line + ids.size());
}

}  // namespace rollcall
