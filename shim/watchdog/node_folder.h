// The node-local folder where a job's processes on one host keep their live logs and meet their watchdog.
#pragma once

#include <span>
#include <string>

#include "format/log.h"
#include "watchdog/job.h"

namespace rollcall::watchdog {

// Holds no descriptor between calls, so a program that closes them all takes nothing from it.
class NodeFolder {
  public:
    explicit NodeFolder(const Job& job);

    // Maps a new, preallocated log, and starts the host's watchdog if none runs. Throws on failure.
    std::span<std::byte> create_log(std::size_t size);

    // Wakes the watchdog. False if there is none.
    bool ring() const noexcept;

    // Rings, and waits a bounded time for the watchdog to publish and report.
    void ask(format::Header& header) const noexcept;

  private:
    // False, with errno set, on failure.
    [[nodiscard]] bool start_watchdog(int folder) const;

    const Job& job_;
    std::string path_;
    std::string bell_;
};

}  // namespace rollcall::watchdog
