// The command that `rollcall run` starts, and everything that it starts in turn.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace rollcall::launch {

class Child {
  public:
    struct Interruption {
        int signal;
        bool reached_child;  // the terminal sends Ctrl-C to all of us
    };

    // A job that is told to stop may first write a checkpoint.
    enum class Patience : std::uint8_t { none, while_writing };

    // Throws std::system_error if the command cannot be started.
    explicit Child(const std::vector<std::string>& command);
    // A zombie that we left would pass to a container's first process, which may never collect it.
    ~Child() { reap(); }
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;

    // Sleeps until a process ends, a signal comes or the time is up.
    std::optional<Interruption> wait(std::chrono::milliseconds longest);

    // Signals the command, gives it a moment, and kills whatever is left of it.
    void end(std::optional<int> signal, Patience patience = Patience::while_writing);
    // Waits a bounded time for the watchdogs that were left to us.
    void wait_for_watchdogs();

    // As wait() gave it.
    [[nodiscard]] std::optional<int> status() const { return status_; }
    // Whether a signal has ended a process that was left to us, as watchdogs are, since this was last asked.
    [[nodiscard]] bool lost_an_orphan() { return std::exchange(orphan_killed_, false); }

  private:
    void reap();

    pid_t pid_ = 0;
    sigset_t signals_{};
    std::optional<int> status_;
    bool orphan_killed_ = false;
};

}  // namespace rollcall::launch
