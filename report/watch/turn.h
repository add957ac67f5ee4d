// The right to report for a job, which one watchdog has at a time.
#pragma once

#include <chrono>
#include <mutex>
#include <thread>

#include "load/shared_value.h"

namespace rollcall::watch {

// What a watchdog remembers between its tries for the turn. Only its own clock says how long a holder has been silent.
struct LastSeen {
    std::string holder;
    std::chrono::steady_clock::time_point since;
};

// A thread renews the turn, so that a holder keeps it however long a report takes, and loses it only by freezing or
// dying.
class Turn {
  public:
    // Tries once to take it. Throws if the folder cannot be written.
    Turn(const std::filesystem::path& path, std::string node_name, LastSeen& seen);
    ~Turn();
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;

    // False if it was not free, or has since been taken away.
    [[nodiscard]] bool renew();

  private:
    load::SharedValue value_;
    std::string node_name_;
    std::mutex mutex_;
    std::string mark_;  // the value that we left, if any
    std::jthread renewer_;
};

}  // namespace rollcall::watch
