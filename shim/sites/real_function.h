// A function of another library, looked up on first use.
#pragma once

#include <atomic>

#include "recorder/saved_errno.h"
#include "sites/modules.h"

namespace rollcall {

class RealFunction {
  public:
    constexpr explicit RealFunction(const char* name) : name_(name) {}

    // Null if no loaded library defines it.
    void* address() noexcept {
        void* found = address_.load(std::memory_order_relaxed);
        return found != nullptr ? found : look_up();
    }

    // The arguments are integers, handles and pointers, which are all passed alike.
    template <class... Arguments>
    int operator()(Arguments... arguments) {
        return reinterpret_cast<int (*)(Arguments...)>(address())(arguments...);
    }

    [[nodiscard]] const char* name() const { return name_; }

  private:
    [[gnu::noinline]] void* look_up() noexcept {
        // The search is slow, and only a newly loaded library can change its answer.
        const std::uint64_t loads = library_loads();
        if (missing_at_.load(std::memory_order_relaxed) == loads) return nullptr;
        const SavedErrno saved;
        void* found = find_symbol(name_);
        address_.store(found, std::memory_order_relaxed);
        if (found == nullptr) missing_at_.store(loads, std::memory_order_relaxed);
        return found;
    }

    const char* name_;
    std::atomic<void*> address_ = nullptr;
    std::atomic<std::uint64_t> missing_at_ = 0;
};

}  // namespace rollcall
