// A job's processes on this host.
#pragma once

#include <deque>
#include <map>

#include "load/run_folder.h"
#include "watch/sampler.h"

namespace rollcall::watch {

class Host {
  public:
    explicit Host(std::filesystem::path local_folder) : folder_(std::move(local_folder)) {}

    // Takes up logs that are new.
    void scan();
    // Sleeps until the bell rings, a process dies or the time is up, sampling the ranks meanwhile. Returns whether the
    // bell rang.
    bool wait(int bell, Milliseconds longest);
    void note_deaths();

    // The contents of this host's snapshot file.
    [[nodiscard]] std::string snapshot(const load::RollCall& call, bool final);

    // Removes the node-local folder, unless a process has just arrived.
    bool dissolve();

    template <class Test>
    [[nodiscard]] bool any(Test test) const {
        for (const auto& [name, process] : processes) {
            if (std::invoke(test, process)) return true;
        }
        return false;
    }
    [[nodiscard]] bool all_gone() const {
        return !any([](const Watched& process) { return !process.gone(); });
    }

    std::map<std::string, Watched> processes;

  private:
    void forget_old_helpers();

    std::filesystem::path folder_;
    Sampler sampler_;
    std::uint32_t deaths_ = 0;
    bool lingered_ = false;
    std::deque<std::string> dead_helpers_;
};

// Asks every host of a run for a snapshot, and waits a bounded time. A host whose watchdog is dead is answered for,
// if it is this one.
load::RollCall call_the_roll(const load::RunFolder& folder, load::Order order);

// Wakes a watchdog on this host. False if it is dead.
bool ring(const load::Node& node);

// A run's folder may come from someone else, and must not lead us to touch anything but our own live logs.
bool is_own_local_folder(const std::filesystem::path& folder);

std::string this_host();

}  // namespace rollcall::watch
