// The recorder of this process: started by the first call that is worth recording, and anew after a fork.
#pragma once

#include <atomic>
#include <chrono>
#include <string_view>

#include "recorder/recorder.h"
#include "sites/sites.h"

namespace rollcall {

struct Process {
    Process(std::span<std::byte> log, std::size_t budget) : recorder(log, budget), sites(recorder) {}

    Recorder recorder;
    Sites sites;
};

// An HDF5 call that turns out to be collective only if it makes a collective MPI call.
class Undecided {
  public:
    virtual void make_collective() = 0;

  protected:
    ~Undecided() = default;
};

// What the wrappers know of the calling thread.
struct Local {
    Process* process = nullptr;
    format::Thread* thread = nullptr;
    Undecided* undecided = nullptr;
    StackBounds stack;
    bool inside_mpi = false;
    bool inside_hdf5 = false;

    [[nodiscard]] Recorder& recorder() const { return process->recorder; }
    [[nodiscard]] format::SiteIndex site(Caller caller) const { return process->sites.find(caller, stack, *thread); }
};

extern std::atomic<Process*> current_process;
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Local this_thread;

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

// Starts the recorder if need be, and gives this thread a place in it. False if calls are to pass through.
bool join_recorder() noexcept;

// Whether the calling thread can record a call now.
inline bool recording() {
    const Local& local = this_thread;
    if (local.thread == nullptr || local.process != current_process.load(std::memory_order_relaxed)) [[unlikely]] {
        return join_recorder();
    }
    return local.thread->depth < format::Thread::deepest;
}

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

// Notes why Python is making this call, if the program did not simply ask for it.
void note_python_state(const format::Record& during) noexcept;

}  // namespace rollcall
