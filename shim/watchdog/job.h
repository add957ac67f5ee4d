// Which job this process belongs to, as its launcher tells it, and where that job's logs go.
#pragma once

#include <cstdint>
#include <string>

namespace rollcall::watchdog {

struct Job {
    std::uint64_t key = 0;  // the same on every rank
    std::int32_t rank = -1;
    std::int32_t size = 0;
    bool plain_tasks = false;  // the launcher offers no way to start MPI
    std::string directory;     // where the process started
    std::string run_folder;

    static Job from_environment();
};

// -1 without a launcher.
std::int32_t launcher_rank() noexcept;
std::string host_name();
std::string hexadecimal(std::uint64_t value);

}  // namespace rollcall::watchdog
