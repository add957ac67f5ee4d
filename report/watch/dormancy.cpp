// Only one kind of sleep counts: on a futex of the process's own, with no time limit, and out of a signal handler's
// reach. A wait for a timer, a pipe, a socket, a child or a signal is another system call, and so is left in doubt.
#include "watch/dormancy.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "watch/kernel.h"

namespace rollcall::watch {
namespace {

template <class... Numbers>
constexpr std::uint64_t signal_mask(Numbers... numbers) {
    return ((std::uint64_t{1} << (numbers - 1)) | ...);
}

// A thread's own fault or write raises these, so they do not come while none runs. The C library keeps 32 and 33.
constexpr std::uint64_t own_doing =
    signal_mask(SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS, SIGPIPE, SIGXFSZ, 32, 33);
// Caught in jobs that never asked: by Python, UCX, MPICH, readline, and gfortran's runtime (the last two).
constexpr std::uint64_t caught_by_libraries = signal_mask(SIGINT, SIGHUP, SIGUSR1, SIGWINCH, SIGQUIT, SIGXCPU);
// In a Python process, a handler for any other may well be native code, which nothing holds back.
constexpr std::uint64_t usual_in_python = caught_by_libraries | signal_mask(SIGTERM);

// How often each thread has left a processor. It stands still while the thread sleeps, and 0 stands for `except`.
using Switches = std::map<pid_t, std::uint64_t>;

Switches switches_in(pid_t pid, std::span<const pid_t> except) {
    Switches switches;
    for (const pid_t tid : threads_of(pid))
        switches[tid] = std::ranges::find(except, tid) == except.end() ? context_switches(pid, tid) : 0;
    return switches;
}

struct FutexWait {
    std::uint64_t address;
    std::uint32_t expected;
    bool process_private;
};

std::optional<FutexWait> endless_futex_wait(pid_t pid, pid_t tid) {
    const std::optional<SystemCall> call = system_call_of(pid, tid);
    if (!call || call->number != SYS_futex) return std::nullopt;
    const auto [address, operation, expected, time_limit, unused, bits] = call->arguments;
    const int command = static_cast<int>(operation) & FUTEX_CMD_MASK;
    if ((command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET) || time_limit != 0) return std::nullopt;
    return FutexWait{address, static_cast<std::uint32_t>(expected), (operation & FUTEX_PRIVATE_FLAG) != 0};
}

// pthread_join waits on a word that holds the thread's id. The kernel wakes it, so it is not marked as private.
bool is_join(pid_t pid, const FutexWait& wait, const Switches& threads) {
    return !wait.process_private && threads.contains(static_cast<pid_t>(wait.expected)) &&
           is_private_memory(pid, wait.address);
}

// The C library's semaphore is its value, followed by the number of its waiters. Python's locks are semaphores.
bool may_be_semaphore(pid_t pid, const FutexWait& wait, const Switches& threads) {
    std::array<std::uint32_t, 2> words{};
    if (wait.expected != 0 || wait.address % sizeof(words) != 0) return false;
    return !RemoteMemory{pid}.read(wait.address, words.data(), sizeof(words)) ||
           (words[1] >= 1 && words[1] <= threads.size());
}

// A handler may post a semaphore, and by running at all makes sem_wait return. It may not touch a condition variable,
// but many do, so a handler that must be the program's own puts those in doubt too.
bool signal_may_end(pid_t pid, const FutexWait& wait, const Switches& threads, std::uint64_t caught) {
    const std::uint64_t may_come = caught & ~own_doing;
    return (may_come & ~caught_by_libraries) != 0 || (may_come != 0 && may_be_semaphore(pid, wait, threads));
}

}  // namespace

bool others_dormant(pid_t pid, std::span<const pid_t> except, Handlers handlers) {
    const Switches before = switches_in(pid, except);
    const std::uint64_t caught = caught_signals(pid) & ~(handlers == Handlers::held_by_python ? usual_in_python : 0);
    for (const auto& [tid, switches] : before) {
        if (std::ranges::find(except, tid) != except.end()) continue;
        const std::optional<FutexWait> wait = endless_futex_wait(pid, tid);
        if (!wait) return false;
        if (is_join(pid, *wait, before)) continue;
        if (!wait->process_private || signal_may_end(pid, *wait, before, caught)) return false;
    }
    // Threads that wake each other in turn can each be found asleep, although they never all are.
    return !before.empty() && switches_in(pid, except) == before;
}

}  // namespace rollcall::watch
