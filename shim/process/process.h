// The recorder of this process: started by the first call that is worth recording, and anew after a fork.
#pragma once

#include <atomic>
#include <string_view>

#include "paths/path_finder.h"
#include "recorder/recorder.h"

namespace rollcall {

struct Process {
    Process(std::span<std::byte> log, std::size_t budget, bool thorough)
        : recorder(log, budget, thorough), paths(recorder, budget / 16) {}

    Recorder recorder;
    PathFinder paths;
};

// An HDF5 call that turns out to be collective only if it makes a collective MPI call.
class Undecided {
  public:
    virtual void make_collective() = 0;

  protected:
    ~Undecided() = default;
};

// What the wrappers know of the calling thread. It is small, since a library that is loaded late gets little such room.
struct Local {
    std::uint64_t epoch = 0;  // in which the rest was last found to hold
    Process* process = nullptr;
    format::Thread* thread = nullptr;
    ThreadPaths* paths = nullptr;
    Undecided* undecided = nullptr;
    bool inside_hdf5 = false;

    [[nodiscard]] Recorder& recorder() const { return process->recorder; }
};

inline constinit std::atomic<Process*> current_process = nullptr;
// Grows when what the threads have cached stops being true: on a fork, when recording stops, or a library is unloaded.
inline constinit std::atomic<std::uint64_t> current_epoch = 1;
// Grows then too, and whenever a library's handle changes its meaning. A memo from before then is void.
inline constinit std::atomic<std::uint64_t> memo_epoch = 1;
inline void begin_epoch() {
    ++current_epoch;
    ++memo_epoch;
}
[[gnu::tls_model("initial-exec")]] inline constinit thread_local Local this_thread;

// Whether the costlier checks are wanted. It is set as the recorder starts.
inline constinit std::atomic<bool> thorough_run = false;
[[gnu::always_inline]] inline bool is_thorough() { return thorough_run.load(std::memory_order_relaxed); }

// Sets a thread's flag for the length of a block.
class ScopedFlag {
  public:
    ScopedFlag(bool& flag, bool value) : flag_(flag), before_(flag) { flag = value; }
    ~ScopedFlag() { flag_ = before_; }
    ScopedFlag(const ScopedFlag&) = delete;
    ScopedFlag& operator=(const ScopedFlag&) = delete;

  private:
    bool& flag_;
    bool before_;
};

// Starts the recorder on first use. Null if calls are to pass through.
Process* started_process() noexcept;

// Says why, once, and lets every later call pass through. The log is withdrawn, since a gap in it would look like
// a fault of the program's.
void stop_recording(std::string_view why) noexcept;

// Runs work that allocates, so that no exception of ours reaches the program.
template <class Work>
void guarded(Work work) noexcept {
    try {
        work();
    } catch (const std::exception& error) {
        stop_recording(error.what());
    }
}

// Has the watchdog publish this host's logs and report, and waits a few seconds at most.
void report_now() noexcept;

}  // namespace rollcall
