// What /proc and the kernel say of another process, asked without disturbing it.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rollcall::watch {

// Whether an id from that PID namespace names the same process to us, and in our /proc. Nothing below may be asked of
// any other. 0 stands for our own.
bool is_within_reach(std::uint64_t pid_namespace);

struct Status {
    char state = 'X';  // R, S, D, T, Z and so on; X if it is gone
    pid_t parent = 0;
    bool dying = false;
    std::uint64_t threads = 0;
    std::uint64_t started = 0;  // tells it from a later process with its pid
    int exit_code = 0;          // as wait() gives it; of a zombie only

    [[nodiscard]] bool dead() const { return state == 'X' || (state == 'Z' && threads <= 1); }
};
Status status_of(pid_t pid, pid_t tid = 0);

struct SystemCall {
    long number = -1;
    std::array<std::uint64_t, 6> arguments{};
    std::uint64_t stack = 0;
    std::uint64_t instruction = 0;
};
// Nothing if the thread is running, or if we may not ask.
std::optional<SystemCall> system_call_of(pid_t pid, pid_t tid);

// "computing", "sleeping", "blocked in the kernel, opening scan3.raw (wait_for_partner)"
std::string activity_of(pid_t pid, pid_t tid);

std::vector<pid_t> threads_of(pid_t pid);
// How often the thread has left a processor.
std::uint64_t context_switches(pid_t pid, pid_t tid);
// Bit N - 1 is set if signal N has a handler.
std::uint64_t caught_signals(pid_t pid);
// Whether the address is mapped, and in memory that no other process shares.
bool is_private_memory(pid_t pid, std::uint64_t address);

// By write() and its like, since the process began.
std::uint64_t bytes_written(pid_t pid);

// As wait() would give it, if the kernel still knows.
std::optional<int> exit_code_of(int pidfd, pid_t pid);

struct RemoteMemory {
    pid_t pid;
    bool read(std::uintptr_t from, void* into, std::size_t size) const;
};

}  // namespace rollcall::watch
