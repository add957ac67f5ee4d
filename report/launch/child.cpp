// Starts the command with its signals and descriptors as they would be without us, and can end all of it.
#include "launch/child.h"

#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <map>

#include "common/small_file.h"
#include "watch/kernel.h"

namespace rollcall::launch {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

struct Descendants {
    std::vector<pid_t> job;
    std::vector<pid_t> watchdogs;
};

bool is_watchdog_or_keeper(pid_t pid) {
    using namespace std::string_view_literals;
    const std::string folder = "/proc/" + std::to_string(pid);
    std::error_code ignored;
    if (!fs::equivalent(folder + "/exe", "/proc/self/exe", ignored)) return false;
    const std::string command = read_small_file(folder + "/cmdline");
    return std::string_view(command).substr(std::strlen(command.c_str())).starts_with("\0watch\0"sv);
}

Descendants descendants() {
    // In a container that keeps the outer /proc, its ids are not those that kill() takes.
    if (!watch::is_within_reach(0)) return {};
    std::multimap<pid_t, pid_t> children;
    std::error_code ignored;
    for (fs::directory_iterator entry("/proc", ignored); entry != fs::directory_iterator(); entry.increment(ignored)) {
        const auto pid = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
        if (const watch::Status status = pid > 0 ? watch::status_of(pid) : watch::Status(); !status.dead())
            children.emplace(status.parent, pid);
    }
    Descendants found;
    for (std::vector<pid_t> parents{getpid()}; !parents.empty();) {
        const auto [first, last] = children.equal_range(parents.back());
        parents.pop_back();
        for (auto child = first; child != last; ++child) {
            (is_watchdog_or_keeper(child->second) ? found.watchdogs : found.job).push_back(child->second);
            parents.push_back(child->second);
        }
    }
    return found;
}

}  // namespace

Child::Child(const std::vector<std::string>& command) {
    // Orphans come to us, so that none can slip away.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::signal(SIGCHLD, SIG_DFL);
    sigemptyset(&signals_);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM}) {
        struct sigaction action{};
        sigaction(signal, nullptr, &action);
        // Under nohup a hang-up must stay ignored.
        if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals_, signal);
    }
    sigset_t before;
    sigprocmask(SIG_BLOCK, &signals_, &before);

    std::vector<char*> arguments;
    arguments.reserve(command.size() + 1);
    for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
    arguments.push_back(nullptr);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &before);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    const int error = posix_spawnp(&pid_, arguments[0], nullptr, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    if (error != 0) throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
    std::signal(SIGPIPE, SIG_IGN);
}

void Child::reap() {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (ended == pid_) status_ = status;
        orphan_killed_ = orphan_killed_ || (ended != pid_ && WIFSIGNALED(status));
    }
}

std::optional<Child::Interruption> Child::wait(std::chrono::milliseconds longest) {
    const timespec limit{.tv_sec = longest.count() / 1000, .tv_nsec = longest.count() % 1000 * 1'000'000};
    siginfo_t info{};
    const int signal = sigtimedwait(&signals_, &info, &limit);
    reap();
    if (signal < 0 || signal == SIGCHLD) return std::nullopt;
    // Schedulers use these to ask for a checkpoint.
    if (signal == SIGUSR1 || signal == SIGUSR2 || signal == SIGALRM) {
        if (!status_) kill(pid_, signal);
        return std::nullopt;
    }
    return Interruption{signal, info.si_code == SI_KERNEL};
}

void Child::end(std::optional<int> signal, Patience patience) {
    if (signal && !status_) kill(pid_, *signal);
    const auto latest = Clock::now() + (patience == Patience::while_writing ? 60s : 3s);
    std::uint64_t written = 0;
    for (auto deadline = Clock::now() + 3s; Clock::now() < std::min(deadline, latest);) {
        const std::vector<pid_t> left = descendants().job;
        if (status_ && left.empty()) break;
        std::uint64_t total = 0;
        for (const pid_t pid : left) total += watch::bytes_written(pid);
        // Less is only a launcher's chatter, or a progress line.
        constexpr std::uint64_t checkpoint_bytes = 1U << 16U;
        if (total < written || total - written >= checkpoint_bytes) {
            written = total;
            deadline = Clock::now() + 3s;
        }
        const bool had_ended = status_.has_value();
        // A second Ctrl-C does not wait.
        if (wait(50ms)) break;
        // A shell does not pass the signal on.
        for (const pid_t pid : status_ && !had_ended ? descendants().job : std::vector<pid_t>()) kill(pid, SIGTERM);
    }
    for (const auto deadline = Clock::now() + 5s; Clock::now() < deadline; wait(10ms)) {
        const std::vector<pid_t> left = descendants().job;
        if (left.empty() && status_) return;
        if (!status_) kill(pid_, SIGKILL);
        for (const pid_t pid : left) kill(pid, SIGKILL);
    }
}

void Child::wait_for_watchdogs() {
    for (const auto deadline = Clock::now() + 3s; Clock::now() < deadline; wait(10ms)) {
        // The usual case, and much cheaper than reading /proc.
        if (siginfo_t info{}; waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return;
        const Descendants left = descendants();
        // What the command left running on purpose keeps its watchdog.
        if (left.watchdogs.empty() || (!left.job.empty() && Clock::now() > deadline - 2500ms)) return;
    }
}

}  // namespace rollcall::launch
