// The lock's slow side: taking the bias away, and spinning.
#include "recorder/biased_lock.h"

#include <linux/membarrier.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/saved_errno.h"

namespace rollcall {

BiasedLock::Hold BiasedLock::acquire_shared() {
    const void* self = __builtin_thread_pointer();
    // It is held for nanoseconds, unless its holder has lost its core.
    constexpr int spins_before_yield = 200;
    for (const void* holder = nullptr; !holder_.compare_exchange_weak(holder, self, std::memory_order_acquire);
         holder = nullptr) {
        // A signal handler that makes a call must not wait for the code it interrupted.
        if (holder == self) return &reentered_;
        for (int spins = 0; holder_.load(std::memory_order_relaxed) != nullptr; ++spins) {
            spins < spins_before_yield ? __builtin_ia32_pause() : static_cast<void>(sched_yield());
        }
    }
    if (!shared_.load(std::memory_order_relaxed)) {
        const SavedErrno saved;
        shared_.store(true);
        first_thread_.store(nullptr);
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
        // Where the call is refused, the first thread's store buffer has long drained after this pause.
        if (syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) != 0) usleep(10'000);
        while (first_inside_.load(std::memory_order_acquire) != nullptr) sched_yield();
    }
    return &holder_;
}

}  // namespace rollcall
