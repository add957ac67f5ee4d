// Asks /proc about a thread that sleeps, and ptrace about one that runs.
#include "watch/thread_copy.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#include <chrono>
#include <csignal>
#include <cstring>
#include <future>
#include <thread>
#include <vector>

#include "watch/kernel.h"

namespace rollcall::watch {
namespace {

using WhileStill = std::function<void(std::size_t)>;

void copy_stack_from(ThreadCopy& thread, std::uint64_t start) {
    constexpr std::uint64_t page = 4096;
    constexpr std::size_t pages_at_once = 16;
    constexpr std::size_t most_bytes = 1 << 20;
    thread.stack_start = start;
    thread.stack.clear();
    // The read stops at the first page that is not there, which is the stack's end.
    for (bool more = true; more && thread.stack.size() < most_bytes;) {
        const std::size_t had = thread.stack.size();
        std::array<iovec, pages_at_once> pages{};
        std::uint64_t at = start + had;
        for (iovec& part : pages) {
            part = {reinterpret_cast<void*>(at), page - at % page};
            at += part.iov_len;
        }
        thread.stack.resize(at - start);
        const iovec into{&thread.stack[had], thread.stack.size() - had};
        const ssize_t size = process_vm_readv(thread.pid, &into, 1, pages.data(), pages.size(), 0);
        thread.refused = size < 0 && errno == EPERM;
        more = size == static_cast<ssize_t>(into.iov_len);
        thread.stack.resize(had + std::max<ssize_t>(size, 0));
    }
}

// False if it runs, or wakes too often to be copied in one sleep.
bool copy_in_its_sleep(ThreadCopy& thread, const std::function<void()>& while_still) {
    for (int attempt = 0; attempt < 4; ++attempt) {
        const std::uint64_t switches = context_switches(thread.pid, thread.tid);
        const std::optional<SystemCall> call = system_call_of(thread.pid, thread.tid);
        if (!call) {
            if (status_of(thread.pid, thread.tid).state == 'R') return false;
            continue;
        }
        thread.registers[stack_pointer] = call->stack;
        thread.registers[instruction_pointer] = call->instruction;
        copy_stack_from(thread, call->stack);
        while_still();
        if (system_call_of(thread.pid, thread.tid) && context_switches(thread.pid, thread.tid) == switches) return true;
        thread.stack.clear();
    }
    return false;
}

// False until the thread has stopped. We never wait() for the stop: that would take a signal which arrived just then
// out of the kernel's hands, and it would be lost if we were killed.
bool copy_and_release(ThreadCopy& thread, const std::function<void()>& while_still) {
    user_regs_struct r{};
    if (ptrace(PTRACE_GETREGS, thread.tid, nullptr, &r) != 0) return false;
    // If it had just entered a call such as epoll_wait, our stop must not show as EINTR.
    // A close has freed its descriptor all the same, and must not be made again.
    constexpr long restart_unless_handled = -514;
    if (static_cast<long>(r.orig_rax) >= 0 && r.orig_rax != SYS_close && static_cast<long>(r.rax) == -EINTR) {
        r.rax = restart_unless_handled;
        ptrace(PTRACE_SETREGS, thread.tid, nullptr, &r);
    }
    thread.registers = {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                        r.r9,  r.r10, r.r11, r.r12, r.r13, r.r14, r.r15, r.rip};
    thread.was_running = true;
    // A function may keep things just beneath its stack pointer.
    constexpr std::uint64_t red_zone = 128;
    copy_stack_from(thread, r.rsp - red_zone);
    if (thread.stack.empty()) copy_stack_from(thread, r.rsp);
    while_still();
    // A signal that arrived just then is the program's, and is handed back.
    siginfo_t stop{};
    ptrace(PTRACE_GETSIGINFO, thread.tid, nullptr, &stop);
    const long signal = stop.si_code >> 8 == PTRACE_EVENT_STOP ? 0 : stop.si_signo;
    ptrace(PTRACE_DETACH, thread.tid, nullptr, signal);
    return true;
}

// All are asked to stop before any is waited for, since on a crowded host each must first get a processor.
void copy_each(std::span<ThreadCopy> threads, const WhileStill& while_still) {
    const auto still = [&](std::size_t at) {
        return [&while_still, at] {
            if (while_still) while_still(at);
        };
    };
    std::vector<std::size_t> running;
    for (std::size_t at = 0; at < threads.size(); ++at) {
        if (!copy_in_its_sleep(threads[at], still(at))) running.push_back(at);
    }
    std::erase_if(running, [&](std::size_t at) {
        const bool asked = ptrace(PTRACE_SEIZE, threads[at].tid, nullptr, nullptr) == 0 &&
                           ptrace(PTRACE_INTERRUPT, threads[at].tid, nullptr, nullptr) == 0;
        threads[at].refused = !asked && errno != ESRCH && !status_of(threads[at].pid).dead();
        return !asked;
    });
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(2);
    while (!running.empty() && std::chrono::steady_clock::now() < deadline) {
        if (std::erase_if(running, [&](std::size_t at) { return copy_and_release(threads[at], still(at)); }) == 0)
            std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
}

// No signal may end or suspend us while we hold a rank.
class SignalsDeferred {
  public:
    SignalsDeferred() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    ~SignalsDeferred() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }
    SignalsDeferred(const SignalsDeferred&) = delete;
    SignalsDeferred& operator=(const SignalsDeferred&) = delete;

  private:
    sigset_t before_{};
};

}  // namespace

std::optional<std::uint64_t> ThreadCopy::word_at(std::uint64_t address) const {
    std::uint64_t word = 0;
    const std::uint64_t offset = address - stack_start;
    if (offset < stack.size() && stack.size() - offset >= sizeof(word)) {
        std::memcpy(&word, &stack[offset], sizeof(word));
        return word;
    }
    return RemoteMemory{pid}.read(address, &word, sizeof(word)) ? std::optional(word) : std::nullopt;
}

void copy_if_asleep(ThreadCopy& thread) {
    copy_in_its_sleep(thread, [] {});
}

void copy_threads(std::span<ThreadCopy> threads, const WhileStill& while_still) {
    const SignalsDeferred deferred;
    // A thread that never stops, as on a dead file system, is let go only by its tracer's end. So that is not us.
    std::async(std::launch::async, copy_each, threads, std::cref(while_still)).get();
}

}  // namespace rollcall::watch
