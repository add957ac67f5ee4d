// Reads /proc.
#include "watch/kernel.h"

#include <spdlog/fmt/fmt.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <vector>

#include "common/pid_namespace.h"
#include "common/small_file.h"

namespace rollcall::watch {
namespace {

std::string task_file(pid_t pid, pid_t tid, const char* name) {
    return read_small_file(tid == 0 ? fmt::format("/proc/{}/{}", pid, name)
                                    : fmt::format("/proc/{}/task/{}/{}", pid, tid, name));
}

std::optional<std::uint64_t> number_after(const std::string& text, std::string_view label, int base = 10) {
    const std::size_t at = text.find(label);
    if (at == std::string::npos) return std::nullopt;
    return std::strtoull(&text[at + label.size()], nullptr, base);
}

std::string remote_string(pid_t pid, std::uint64_t address) {
    std::string text;
    for (char c = 0; text.size() < 256 && RemoteMemory{pid}.read(address + text.size(), &c, 1) && c != '\0';) text += c;
    return text;
}

std::string what_it_waits_on(pid_t pid, const SystemCall& call) {
    std::error_code ignored;
    const auto file = [&] {
        return std::filesystem::read_symlink(fmt::format("/proc/{}/fd/{}", pid, call.arguments[0]), ignored).string();
    };
    switch (call.number) {
        case SYS_open:
            return "opening " + remote_string(pid, call.arguments[0]);
        case SYS_openat:
            return "opening " + remote_string(pid, call.arguments[1]);
        case SYS_newfstatat:
        case SYS_statx:
            return "looking up " + remote_string(pid, call.arguments[1]);
        case SYS_read:
        case SYS_pread64:
        case SYS_readv:
        case SYS_preadv:
        case SYS_recvfrom:
            return "reading " + file();
        case SYS_write:
        case SYS_pwrite64:
        case SYS_writev:
        case SYS_pwritev:
        case SYS_fsync:
        case SYS_fdatasync:
            return "writing " + file();
        case SYS_flock:
        case SYS_fcntl:
            return "locking " + file();
        case SYS_futex:
            return "waiting for another thread";
        case SYS_wait4:
        case SYS_waitid:
            return "waiting for a child process";
        case -1:
            return "fetching a page of memory";
        default:
            return fmt::format("in system call {}", call.number);
    }
}

}  // namespace

bool RemoteMemory::read(std::uintptr_t from, void* into, std::size_t size) const {
    const iovec local{into, size};
    const iovec remote{reinterpret_cast<void*>(from), size};
    return process_vm_readv(pid, &local, 1, &remote, 1, 0) == static_cast<ssize_t>(size);
}

bool is_within_reach(std::uint64_t pid_namespace) {
    static const bool has_own_proc = proc_shows_own_namespace();
    return has_own_proc && (pid_namespace == 0 || pid_namespace == own_pid_namespace());
}

Status status_of(pid_t pid, pid_t tid) {
    const std::string line = task_file(pid, tid, "stat");
    std::istringstream after_name(line.substr(line.rfind(')') + 1));
    const std::vector<std::string> fields{std::istream_iterator<std::string>(after_name), {}};
    if (fields.size() < 50) return {};
    // Numbered as in proc(5).
    const auto field = [&](std::size_t number) { return std::strtoull(fields[number - 3].c_str(), nullptr, 10); };
    constexpr std::uint64_t exiting_or_signalled = 0x404;
    return {.state = fields[0][0],
            .parent = static_cast<pid_t>(field(4)),
            .dying = (field(9) & exiting_or_signalled) != 0 || (field(31) & 1U << (SIGKILL - 1)) != 0,
            .threads = field(20),
            .started = field(22),
            .exit_code = static_cast<int>(field(52))};
}

std::optional<SystemCall> system_call_of(pid_t pid, pid_t tid) {
    std::istringstream line(task_file(pid, tid, "syscall"));
    SystemCall call;
    line >> call.number >> std::hex;
    for (std::uint64_t& argument : call.arguments) {
        if (call.number >= 0) line >> argument;
    }
    line >> call.stack >> call.instruction;
    return line ? std::optional(call) : std::nullopt;
}

std::string activity_of(pid_t pid, pid_t tid) {
    const char state = status_of(pid, tid).state;
    if (state == 'R') return "computing";
    if (state != 'S' && state != 'D') return {};
    const std::optional<SystemCall> call = system_call_of(pid, tid);
    constexpr std::array<long, 7> sleeps{SYS_nanosleep, SYS_clock_nanosleep, SYS_select, SYS_pselect6,
                                         SYS_poll,      SYS_epoll_wait,      SYS_pause};
    if (call && std::ranges::find(sleeps, call->number) != sleeps.end()) return "sleeping";
    const std::string channel = task_file(pid, tid, "wchan");
    return "blocked in the kernel" + (call ? ", " + what_it_waits_on(pid, *call) : "") +
           (channel.size() > 1 ? " (" + channel + ")" : "");
}

std::vector<pid_t> threads_of(pid_t pid) {
    std::error_code error;
    std::vector<pid_t> threads;
    for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), error);
         task != std::filesystem::directory_iterator(); task.increment(error)) {
        threads.push_back(std::stoi(task->path().filename()));
    }
    return error ? std::vector<pid_t>() : threads;
}

std::uint64_t context_switches(pid_t pid, pid_t tid) {
    const std::string status = task_file(pid, tid, "status");
    return number_after(status, "\nvoluntary_ctxt_switches:").value_or(0) +
           number_after(status, "\nnonvoluntary_ctxt_switches:").value_or(0);
}

std::uint64_t caught_signals(pid_t pid) {
    return number_after(task_file(pid, 0, "status"), "\nSigCgt:", 16).value_or(UINT64_MAX);
}

bool is_private_memory(pid_t pid, std::uint64_t address) {
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    std::uint64_t first = 0;
    std::uint64_t end = 0;
    char dash = 0;
    for (std::string modes, rest; maps >> std::hex >> first >> dash >> end >> modes; std::getline(maps, rest)) {
        if (address >= first && address < end) return modes.ends_with('p');
    }
    return false;
}

std::uint64_t bytes_written(pid_t pid) { return number_after(task_file(pid, 0, "io"), "wchar:").value_or(0); }

std::optional<int> exit_code_of(int pidfd, pid_t pid) {
    if (const Status status = status_of(pid); status.state == 'Z') return status.exit_code;
    // PIDFD_GET_INFO, which from Linux 6.15 remembers it after the parent has collected it.
    struct Info {
        std::uint64_t mask;
        std::array<std::uint32_t, 13> unused;
        std::int32_t exit_code;
    };
    constexpr std::uint64_t wants_exit = 8;
    Info info{.mask = wants_exit, .unused = {}, .exit_code = 0};
    if (ioctl(pidfd, _IOWR(0xFF, 11, Info), &info) == 0 && (info.mask & wants_exit) != 0) return info.exit_code;
    return std::nullopt;
}

}  // namespace rollcall::watch
