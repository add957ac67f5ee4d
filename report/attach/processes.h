// This host's processes, as a tree. What each was started with is read only when it is asked for.
#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace rollcall::attach {

class Processes {
  public:
    Processes();

    [[nodiscard]] bool exists(pid_t pid) const { return parents_.contains(pid); }
    [[nodiscard]] std::vector<pid_t> all() const;
    // 0 if there is none.
    [[nodiscard]] pid_t parent(pid_t pid) const { return exists(pid) ? parents_.at(pid) : 0; }
    // The process and its descendants, parents first.
    [[nodiscard]] std::vector<pid_t> family(pid_t pid) const;
    // Empty if it is not set, or may not be read.
    [[nodiscard]] std::string variable(pid_t pid, std::string_view name) const;

  private:
    std::map<pid_t, pid_t> parents_;
    std::multimap<pid_t, pid_t> children_;
    mutable std::map<pid_t, std::string> environments_;
};

std::string process_file(pid_t pid, std::string_view name);
// Cut to 15 letters, as the kernel keeps it.
std::string process_name(pid_t pid);
// In seconds since 1970.
std::int64_t start_time_of(pid_t pid);
// The rest of the line after `label` in the status file, such as "TracerPid:".
std::string status_line(pid_t pid, std::string_view label);
// The word after `option` on its command line.
std::string option_of(pid_t pid, std::string_view option);

}  // namespace rollcall::attach
