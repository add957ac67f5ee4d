// One process on this host, watched through its live log. The recorder reads no clock: all times come from here.
#pragma once

#include <chrono>
#include <filesystem>
#include <memory>
#include <vector>

#include "common/small_file.h"
#include "load/snapshot.h"
#include "watch/kernel.h"

namespace rollcall::watch {

using Milliseconds = std::chrono::milliseconds;

class Watched {
  public:
    explicit Watched(std::filesystem::path log);
    ~Watched();
    Watched(const Watched&) = delete;
    Watched& operator=(const Watched&) = delete;

    // Maps the log once its process has opened it. False until then.
    bool attach();

    // Brings the observations in the log up to date.
    void observe(Milliseconds elapsed, Milliseconds timeout);
    // Notes a stall that has cleared since the last observation, as when the process then exits at once.
    void catch_up();
    void take_stack();
    // What the rank's main thread is doing at this moment. Nothing before MPI_Init has returned or after MPI_Finalize.
    [[nodiscard]] std::optional<format::TimeSpent> doing() const;
    // Adds that thread's stack to the log's `late_stacks`.
    void take_late_stack();
    [[nodiscard]] bool has_died() const;
    [[nodiscard]] bool is_dying() const;
    [[nodiscard]] bool is_stopped() const { return status_of(pid_).state == 'T'; }
    // Returns the signal that ended it, as `Observation::signal`.
    int mark_dead(std::uint32_t order);
    void mark_alone();
    // Frees the node-local space of a process that has ended, keeping its snapshot.
    void shrink();

    [[nodiscard]] std::string snapshot(load::Detail detail) const;
    // The process waits for the watchdog before it goes on.
    [[nodiscard]] bool asks() const;
    void answer();
    void signal(int number) const;

    [[nodiscard]] const format::Header* header() const { return header_; }
    [[nodiscard]] bool dead() const { return dead_; }
    [[nodiscard]] bool gone() const {
        return dead_ || (header_ != nullptr && (header_->flags & format::Header::exiting) != 0);
    }
    [[nodiscard]] int pidfd() const { return dead_ ? -1 : pidfd_.get(); }
    // A hash of which calls have been stuck for how many timeouts; 0 if none has settled.
    [[nodiscard]] std::uint64_t stall_state() const { return stall_state_; }
    [[nodiscard]] bool timed_out() const { return timed_out_; }
    [[nodiscard]] std::span<const format::Scope> scopes() const;

    // The whole of a section that only the watchdog writes. The log must be attached.
    template <class Row>
    [[nodiscard]] std::span<Row> table(format::Section section) {
        const format::Extent& extent = sections_[section];
        return {reinterpret_cast<Row*>(mapping_.data() + extent.offset), extent.bytes() / sizeof(Row)};
    }
    [[nodiscard]] std::size_t used(format::Section section) const { return header_->sections[section].used; }
    void set_used(format::Section section, std::size_t count) { header_->sections[section].used = count; }

  private:
    struct ThreadWatch {
        std::uint64_t polls = 0;
        Milliseconds since_poll{};
        format::Record stalled_in;
    };

    // What the process as a whole has done since the last observation.
    enum class Work : std::uint8_t { none, computing, calls };

    [[nodiscard]] std::span<format::Thread> threads() const;
    [[nodiscard]] const format::Thread* main_thread() const;
    [[nodiscard]] bool has_jumped_out(const format::Thread& thread) const;
    [[nodiscard]] bool main_thread_computes() const;
    [[nodiscard]] bool stands_by(const format::Thread& thread, Work work) const;
    void observe_thread(format::Thread& thread, ThreadWatch& watch, Work work, Milliseconds elapsed,
                        Milliseconds timeout);
    void note_cleared(const format::Thread& thread, const ThreadWatch& watch);
    void probe();

    std::filesystem::path log_;
    // As the process knows itself.
    pid_t own_pid_;
    std::uint64_t pid_namespace_;
    // As /proc knows it. For a process in another container this is an id that none can have, and only its log is read.
    pid_t pid_;
    std::uint64_t started_;
    Descriptor pidfd_;
    std::span<std::byte> mapping_;
    format::Header* header_ = nullptr;
    // As they were when checked: the program could overwrite its log.
    std::array<format::Extent, format::most_sections> sections_{};
    std::string kept_;
    std::vector<ThreadWatch> watches_;
    Milliseconds since_probe_{};
    std::uint64_t stall_state_ = 0;
    bool timed_out_ = false;
    bool dead_ = false;
};

}  // namespace rollcall::watch
