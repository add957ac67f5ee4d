// Goes through the checks of ptrace(2), "Ptrace access mode checking", in the kernel's order.
#include "attach/refusal.h"

#include <pwd.h>
#include <spdlog/fmt/fmt.h>

#include "attach/processes.h"
#include "common/small_file.h"
#include "watch/host.h"

namespace rollcall::attach {

bool is_closed(pid_t pid) {
    return !Descriptor(open(fmt::format("/proc/{}/maps", pid).c_str(), O_RDONLY | O_CLOEXEC)) && errno != ENOENT;
}

std::string why_refused(pid_t pid) {
    const auto number = [](const std::string& text) { return std::strtol(text.c_str(), nullptr, 10); };
    const auto owner = static_cast<uid_t>(number(status_line(pid, "Uid:")));
    const bool is_root = geteuid() == 0;
    if (owner != geteuid() && !is_root) {
        const passwd* user = getpwuid(owner);
        return fmt::format("It belongs to the user {}. Run attach as that user, or as root.",
                           user != nullptr ? user->pw_name : std::to_string(owner));
    }
    if (is_closed(pid) && !is_root) {
        return "The kernel closes a process to its own user if its program is setuid, has capabilities or cannot be "
               "read, or if it runs under another group. Run attach as root, or under that group.";
    }
    if (const auto tracer = static_cast<pid_t>(number(status_line(pid, "TracerPid:"))); tracer != 0) {
        return fmt::format("A process can have one tracer, and {} (pid {} on {}) is attached. Detach that first.",
                           process_name(tracer), tracer, watch::this_host());
    }
    const long scope = number(read_small_file("/proc/sys/kernel/yama/ptrace_scope"));
    constexpr const char* rerun = "start the job under `rollcall run`, whose logs need no ptrace.";
    if (scope >= 3)
        return fmt::format("kernel.yama.ptrace_scope is 3, which forbids ptrace until the host restarts. Instead, {}",
                           rerun);
    if (scope > 0 && !is_root) {
        return fmt::format(
            "kernel.yama.ptrace_scope is {}, so only root{} may read a process. Run attach with sudo, or ask for "
            "`sysctl kernel.yama.ptrace_scope=0`, which takes effect at once. Failing that, {}",
            scope, scope == 1 ? " and its ancestors" : "", rerun);
    }
    return fmt::format(
        "A security policy forbids ptrace here: a container's, seccomp's, SELinux's or AppArmor's. Run attach outside "
        "the container, or give that `--cap-add SYS_PTRACE`. Failing that, {}",
        rerun);
}

}  // namespace rollcall::attach
