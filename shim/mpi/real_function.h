// A function of the MPI library, looked up on first use.
#pragma once

#include <atomic>

#include "common/saved_errno.h"
#include "loader/modules.h"
#include "loader/symbols.h"

namespace rollcall::mpi {

// Every real MPI exports it. Serial stubs and profiling tools do not, and neither do we.
inline constexpr const char* landmark = "PMPI_Comm_rank";

class RealFunction {
  public:
    constexpr explicit RealFunction(const char* name) : name_(name) {}

    // Null if no loaded library defines it.
    void* address() noexcept { return found() != nullptr ? found() : look_up(); }
    // Null until `address` has found it.
    [[nodiscard]] void* found() const { return address_.load(std::memory_order_relaxed); }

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
        void* symbol = find_symbol(name_, landmark);
        address_.store(symbol, std::memory_order_relaxed);
        if (symbol == nullptr) missing_at_.store(loads, std::memory_order_relaxed);
        return symbol;
    }

    const char* name_;
    std::atomic<void*> address_ = nullptr;
    std::atomic<std::uint64_t> missing_at_ = 0;
};

}  // namespace rollcall::mpi
