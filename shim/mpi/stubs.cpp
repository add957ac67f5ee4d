// Works out which definition of an MPI function a module would have been bound to.
#include "mpi/stubs.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "common/small_file.h"
#include "loader/dynamic_section.h"
#include "mpi/real_function.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

// A profiling tool defines MPI_Init too, but leaves the work to PMPI_Init.
bool is_stub(const Module& module) {
    return defines(module, "MPI_Init") && !defines(module, landmark) && !mentions(module, "PMPI_Init") &&
           !mentions(module, "dlsym");
}

// In the order in which they were loaded.
class Modules {
  public:
    [[nodiscard]] bool have_stub() const { return std::ranges::any_of(all_, is_stub); }

    [[nodiscard]] void* bound_stub(const char* name, Caller caller) const {
        void* bound = binding(place_of(caller.return_address()), name);
        // The call may have been the last statement of a function, and so have no return address in its own module.
        if (bound == nullptr) bound = find_symbol(name, landmark);
        if (bound == nullptr) bound = find_symbol(name, "MPI_Init");
        return is_in_stub(bound) ? bound : nullptr;
    }

    // Beside a real MPI, such a last statement would be taken for a call of that. So each module that brings its own
    // stub is bound straight to it, as the loader would have done. If that is refused, the caller still decides.
    void bind_to_stubs() const {
        // The loader may have made the slots read-only, which does not hold for this file.
        const Descriptor memory(open("/proc/self/mem", O_WRONLY | O_CLOEXEC));
        for (auto module = all_.begin(); memory && module != all_.end(); ++module) {
            for (const Import& import : imports_of(*module, "MPI_")) {
                void* const own = symbol_seen_from(module->loaded_name, import.name);
                if (!is_in_stub(own) || binding(module, import.name) != own) continue;
                if (pwrite(memory.get(), &own, sizeof(own), static_cast<off_t>(import.slot)) < 0) return;
            }
        }
    }

  private:
    using Place = std::vector<Module>::const_iterator;

    template <class Address>
    [[nodiscard]] Place place_of(Address address) const {
        const std::optional<Module> holder = module_at(address);
        return holder ? std::ranges::find(all_, holder->dynamic, &Module::dynamic) : all_.end();
    }

    [[nodiscard]] bool is_in_stub(void* function) const {
        const auto defining = place_of(function);
        return defining != all_.end() && is_stub(*defining);
    }

    [[nodiscard]] void* binding(Place calling, const char* name) const {
        void* const own = calling != all_.end() ? symbol_seen_from(calling->loaded_name, name) : nullptr;
        void* const global = next_global(name);
        // A module is bound as it is loaded, when a later library could not yet be seen.
        return own == nullptr || (global != nullptr && place_of(global) < calling) ? global : own;
    }

    std::vector<Module> all_ = loaded_modules();
};

}  // namespace

void* stub_function(const char* name, Caller caller) noexcept {
    static constinit std::atomic<std::uint64_t> none_at = 0;
    const SavedErrno saved;
    const std::uint64_t loads = library_loads();
    if (none_at == loads) return nullptr;

    static constinit std::atomic<std::uint64_t> bound_at = 0;
    static constinit std::mutex mutex;
    static auto* const known = new std::map<std::tuple<std::uint64_t, const char*, std::uintptr_t>, void*>;
    void* stub = nullptr;
    guarded([&] {
        const std::tuple key(loads, name, caller.return_address());
        if (const std::lock_guard lock(mutex); known->contains(key)) {
            stub = known->at(key);
            return;
        }
        const Modules modules;
        if (!modules.have_stub()) {
            none_at = loads;
            return;
        }
        if (bound_at.exchange(loads) != loads) modules.bind_to_stubs();
        stub = modules.bound_stub(name, caller);
        const std::lock_guard lock(mutex);
        known->emplace(key, stub);
    });
    return stub;
}

}  // namespace rollcall::mpi
