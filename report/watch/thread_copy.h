// Copies the registers and stacks of other processes' threads. No signal is sent: one would make a blocked read fail.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace rollcall::watch {

// By DWARF's numbers. Of a thread that sleeps, only the stack and instruction pointers are known.
using Registers = std::array<std::optional<std::uint64_t>, 17>;
inline constexpr std::size_t frame_pointer = 6;
inline constexpr std::size_t stack_pointer = 7;
inline constexpr std::size_t instruction_pointer = 16;
// Those that a call must leave as it found them.
inline constexpr std::array<std::size_t, 6> preserved_registers{3, frame_pointer, 12, 13, 14, 15};

struct ThreadCopy {
    pid_t pid = 0;
    pid_t tid = 0;
    Registers registers = {};
    std::uint64_t stack_start = 0;
    std::string stack = {};  // empty if the thread could not be copied
    bool was_running = false;
    bool refused = false;  // the kernel did not let us look

    // From the copy, or from the process if the copy does not reach that far.
    [[nodiscard]] std::optional<std::uint64_t> word_at(std::uint64_t address) const;
};

// Fills in each of `threads`. One that sleeps is left alone. One that runs is held still for the moment that the copy
// takes; should we die meanwhile, the kernel lets it go. `while_still` may read more of a thread, by its index. It is
// called again if the thread turns out to have moved.
void copy_threads(std::span<ThreadCopy> threads, const std::function<void(std::size_t)>& while_still = {});
// The same without a pause, which could cut a long read or write short.
void copy_if_asleep(ThreadCopy& thread);

}  // namespace rollcall::watch
