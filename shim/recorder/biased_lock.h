// Guards the recorder's tables. It costs no atomic instruction until a second thread makes a call.
#pragma once

#include <atomic>
#include <cstdint>

namespace rollcall {

// Never held across a call into MPI, HDF5 or the dynamic loader.
class BiasedLock {
  public:
    class Held {
      public:
        [[gnu::always_inline]] explicit Held(BiasedLock& lock) : release_(lock.acquire()) {}
        ~Held() { release_->store(nullptr, std::memory_order_release); }
        Held(const Held&) = delete;
        Held& operator=(const Held&) = delete;

      private:
        std::atomic<const void*>* release_;
    };

    // False, and the lock is not taken, once there is a second thread.
    [[gnu::always_inline]] bool acquire_biased() {
        const void* self = __builtin_thread_pointer();
        if (self != first_thread_) [[unlikely]] {
            return false;
        }
        first_inside_.store(self, std::memory_order_relaxed);
        // The thread that sets `shared_` runs a barrier on this core for us.
        std::atomic_signal_fence(std::memory_order_seq_cst);
        if (!shared_.load(std::memory_order_relaxed)) [[likely]] {
            return true;
        }
        release_biased();
        return false;
    }
    void release_biased() { first_inside_.store(nullptr, std::memory_order_release); }

  private:
    [[gnu::always_inline]] std::atomic<const void*>* acquire() {
        return acquire_biased() ? &first_inside_ : acquire_shared(__builtin_thread_pointer());
    }
    [[gnu::cold]] std::atomic<const void*>* acquire_shared(const void* self);

    const void* first_thread_ = __builtin_thread_pointer();
    std::atomic<const void*> first_inside_ = nullptr;
    std::atomic<bool> shared_ = false;
    std::atomic<const void*> holder_ = nullptr;
    std::atomic<const void*> reentered_ = nullptr;
};

}  // namespace rollcall
