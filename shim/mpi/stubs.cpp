// Works out which definition of an MPI function a module would have been bound to.
#include "mpi/stubs.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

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

void* bound_stub(const char* name, Caller caller) {
    const std::vector<Module> modules = loaded_modules();
    const auto place_of = [&](auto address) {
        const std::optional<Module> holder = module_at(address);
        return holder ? std::ranges::find(modules, holder->dynamic, &Module::dynamic) : modules.end();
    };
    const auto calling = place_of(caller.return_address());
    void* const own = calling != modules.end() ? symbol_seen_from(calling->loaded_name, name) : nullptr;
    void* const global = next_global(name);
    // A module is bound as it is loaded, when a later library could not yet be seen.
    void* bound = own == nullptr || (global != nullptr && place_of(global) < calling) ? global : own;
    // The call may have been the last statement of a function, and so have no return address in its own module.
    if (bound == nullptr) bound = find_symbol(name, landmark);
    if (bound == nullptr) bound = find_symbol(name, "MPI_Init");
    const auto defining = place_of(bound);
    return defining != modules.end() && is_stub(*defining) ? bound : nullptr;
}

}  // namespace

void* stub_function(const char* name, Caller caller) noexcept {
    static constinit std::atomic<std::uint64_t> none_at = 0;
    const SavedErrno saved;
    const std::uint64_t loads = library_loads();
    if (none_at == loads) return nullptr;

    static constinit std::mutex mutex;
    static auto* const known = new std::map<std::tuple<std::uint64_t, const char*, std::uintptr_t>, void*>;
    void* stub = nullptr;
    guarded([&] {
        const std::tuple key(loads, name, caller.return_address());
        if (const std::lock_guard lock(mutex); known->contains(key)) {
            stub = known->at(key);
            return;
        }
        if (std::ranges::none_of(loaded_modules(), is_stub)) {
            none_at = loads;
            return;
        }
        stub = bound_stub(name, caller);
        const std::lock_guard lock(mutex);
        known->emplace(key, stub);
    });
    return stub;
}

}  // namespace rollcall::mpi
