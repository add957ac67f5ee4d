// The keeper only sleeps and waits, so it has nothing to crash on, and little memory to be killed for.
#include "watch/keeper.h"

#include <spawn.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <ctime>
#include <thread>

#include "format/settings.h"
#include "watch/host.h"

namespace rollcall::watch {
namespace {

// Has the kernel send this process SIGCONT unless it is put off in time. A stopped process of ours would keep the
// ranks' standard error open, and the launcher waits for that to close.
class WakeUp {
  public:
    WakeUp() {
        sigevent event{};
        event.sigev_notify = SIGEV_SIGNAL;
        event.sigev_signo = SIGCONT;
        made_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    }

    void put_off() const {
        constexpr itimerspec delay{.it_interval = {}, .it_value = {.tv_sec = 2, .tv_nsec = 0}};
        if (made_) timer_settime(timer_, 0, &delay, nullptr);
    }

  private:
    timer_t timer_{};
    bool made_ = false;
};

// A scheduler that suspends a job stops all its processes, and means the watchdog too.
bool is_suspended(const std::filesystem::path& local_folder) {
    Host host(local_folder);
    host.scan();
    bool any_stopped = false;
    for (const auto& [name, process] : host.processes) {
        if (process.header() == nullptr || process.has_died()) continue;
        if (!process.is_stopped()) return false;
        any_stopped = true;
    }
    return any_stopped;
}

// Returns whether a signal ended it.
bool attend(pid_t watchdog, const std::filesystem::path& local_folder, const WakeUp& wake_up) {
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ended, nullptr);
    int status = 0;
    while (waitpid(watchdog, &status, WNOHANG) == 0) {
        wake_up.put_off();
        constexpr timespec period{.tv_sec = 1, .tv_nsec = 0};
        if (sigtimedwait(&child_ended, nullptr, &period) == SIGCHLD) continue;
        // Without a /proc to ask, it is continued in case.
        if (!is_within_reach(0) || (status_of(watchdog).state == 'T' && !is_suspended(local_folder)))
            kill(watchdog, SIGCONT);
    }
    return WIFSIGNALED(status);
}

bool bell_is_removed() {
    struct stat status{};
    return fstat(format::bell_descriptor, &status) != 0 || status.st_nlink == 0;
}

// As the job's first rank on the host does: see shim/watchdog/node_folder.cpp.
void start_watchdog(const load::RunFolder& folder, const load::Node& node) {
    const Descriptor lock(open(node.local_folder.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || ring(node)) return;
    const Descriptor bell(openat(lock.get(), format::bell_name, O_RDWR | O_NONBLOCK | O_CLOEXEC));
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    const std::string job = node.job_name();
    const std::array<const char*, 6> arguments{program.c_str(),       "watch",     node.local_folder.c_str(),
                                               folder.path().c_str(), job.c_str(), nullptr};
    std::vector<char*> environment;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        if (!std::string_view(*entry).starts_with("LD_PRELOAD=")) environment.push_back(*entry);
    }
    environment.push_back(nullptr);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, bell.get(), format::bell_descriptor);
    // Whoever reads the output of `rollcall run` must not wait for a watchdog that outlives it.
    for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        posix_spawn_file_actions_addopen(&actions, number, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    posix_spawn(nullptr, arguments[0], &actions, &attributes, const_cast<char**>(arguments.data()), environment.data());
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
}

}  // namespace

void keep(const std::filesystem::path& local_folder, const std::function<void()>& watchdog) {
    // One that crashes on what it reads would crash again.
    constexpr int most_lives = 5;
    const WakeUp wake_up;
    wake_up.put_off();
    for (int life = 0; life < most_lives; ++life) {
        const pid_t child = fork();
        // If no process can be started, the watchdog goes without a keeper.
        if (child <= 0) return watchdog();
        if (!attend(child, local_folder, wake_up)) return;
        // Whoever is killing every process of the job, one by one, must not be left with a new one.
        std::this_thread::sleep_for(Milliseconds(200));
        if (bell_is_removed()) return;
    }
}

void revive_watchdogs(const load::RunFolder& folder) {
    for (const load::Node& node : folder.nodes()) {
        if (node.host == this_host() && is_own_local_folder(node.local_folder)) start_watchdog(folder, node);
    }
}

}  // namespace rollcall::watch
