// Reads /proc.
#include "attach/processes.h"

#include <spdlog/fmt/fmt.h>

#include <ctime>
#include <filesystem>
#include <stdexcept>

#include "common/small_file.h"
#include "watch/kernel.h"

namespace rollcall::attach {
namespace {

// From the end of `start` up to the next `end`.
std::string text_between(const std::string& text, const std::string& start, char end) {
    const std::size_t found = text.find(start);
    if (found == std::string::npos) return {};
    const std::size_t first = found + start.size();
    return text.substr(first, text.find(end, first) - first);
}

}  // namespace

Processes::Processes() {
    if (!watch::is_within_reach(0))
        throw std::runtime_error("/proc here shows another PID namespace's ids; run attach outside the container");
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
        const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
        if (pid == 0 || pid == getpid()) continue;
        if (const watch::Status status = watch::status_of(pid); !status.dead()) {
            parents_[pid] = status.parent;
            children_.emplace(status.parent, pid);
        }
    }
}

std::vector<pid_t> Processes::all() const {
    std::vector<pid_t> pids;
    for (const auto& [pid, parent] : parents_) pids.push_back(pid);
    return pids;
}

std::vector<pid_t> Processes::family(pid_t pid) const {
    std::vector<pid_t> found{pid};
    // The bound is for a pid that was reused while the table was read, which could close a loop.
    for (std::size_t at = 0; at < found.size() && at <= parents_.size(); ++at) {
        for (auto [child, end] = children_.equal_range(found[at]); child != end; ++child)
            found.push_back(child->second);
    }
    return found;
}

std::string Processes::variable(pid_t pid, std::string_view name) const {
    const auto [known, added] = environments_.try_emplace(pid);
    if (added) known->second = '\0' + process_file(pid, "environ");
    return text_between(known->second, '\0' + std::string(name) + '=', '\0');
}

std::string process_file(pid_t pid, std::string_view name) {
    return read_small_file(fmt::format("/proc/{}/{}", pid, name));
}

std::string process_name(pid_t pid) { return text_between(process_file(pid, "comm"), "", '\n'); }

std::int64_t start_time_of(pid_t pid) {
    timespec since_boot{};
    clock_gettime(CLOCK_BOOTTIME, &since_boot);
    const auto ticks = static_cast<std::int64_t>(watch::status_of(pid).started);
    return std::time(nullptr) - since_boot.tv_sec + ticks / sysconf(_SC_CLK_TCK);
}

std::string status_line(pid_t pid, std::string_view label) {
    return text_between(process_file(pid, "status"), fmt::format("\n{}\t", label), '\n');
}

std::string option_of(pid_t pid, std::string_view option) {
    return text_between(process_file(pid, "cmdline"), '\0' + std::string(option) + '\0', '\0');
}

}  // namespace rollcall::attach
