// Guards the recorder's tables. It costs no atomic instruction until a second thread makes a call.
#pragma once

#include <atomic>
#include <cstdint>

namespace rollcall {

// Never held across a call into MPI, HDF5 or the dynamic loader.
class BiasedLock {
  public:
    // Storing null there gives the lock back.
    using Hold = std::atomic<const void*>*;

    [[gnu::always_inline]] Hold acquire() {
        const Hold hold = acquire_if_alone();
        return hold != nullptr ? hold : acquire_shared();
    }
    // Null once a second thread has taken the lock. This calls no function.
    [[gnu::always_inline]] Hold acquire_if_alone() {
        const void* self = __builtin_thread_pointer();
        if (self == first_thread_.load(std::memory_order_relaxed)) [[likely]] {
            first_inside_.store(self, std::memory_order_relaxed);
            // The thread that sets `shared_` runs a barrier on this core for us.
            std::atomic_signal_fence(std::memory_order_seq_cst);
            if (!shared_.load(std::memory_order_relaxed)) [[likely]] {
                return &first_inside_;
            }
            release(&first_inside_);
        }
        return nullptr;
    }
    [[gnu::always_inline]] static void release(Hold hold) { hold->store(nullptr, std::memory_order_release); }

  private:
    [[gnu::cold, gnu::returns_nonnull]] Hold acquire_shared();

    std::atomic<const void*> first_thread_ = __builtin_thread_pointer();
    std::atomic<const void*> first_inside_ = nullptr;
    std::atomic<bool> shared_ = false;
    alignas(64) std::atomic<const void*> holder_ = nullptr;
    std::atomic<const void*> reentered_ = nullptr;
};

}  // namespace rollcall
