// Guards the recorder's tables. It costs no atomic instruction until a second thread makes a call.
#pragma once

#include <atomic>
#include <cstdint>

#include "common/usually.h"

namespace rollcall {

// Never held across a call into MPI, HDF5 or the dynamic loader.
class BiasedLock {
  public:
    // Storing null there gives the lock back.
    using Hold = std::atomic<const void*>*;

    [[gnu::always_inline]] Hold acquire() {
        if (__builtin_thread_pointer() == first_thread_.load(std::memory_order_relaxed)) [[likely]] {
            return acquire_as_first();
        }
        return acquire_shared();
    }
    // These two are for a thread that is known to have been the only one.
    [[gnu::always_inline]] Hold acquire_as_first() {
        const Hold hold = acquire_if_still_alone();
        return hold != nullptr ? hold : acquire_shared();
    }
    [[gnu::always_inline]] Hold acquire_if_still_alone() {
        first_inside_.store(this, std::memory_order_relaxed);
        // The thread that sets `shared_` runs a barrier on this core for us.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (usually(!is_shared())) return &first_inside_;
        release(&first_inside_);
        return nullptr;
    }
    [[nodiscard, gnu::always_inline]] bool is_shared() const { return shared_.load(std::memory_order_relaxed); }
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
