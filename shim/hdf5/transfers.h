// Records a read or write of a dataset. It allocates nothing and asks HDF5 nothing, and is inlined into its callers.
#pragma once

#include "hdf5/observed.h"

namespace rollcall::hdf5 {

void enter_collective_transfer(Observed& call, std::span<Object* const> datasets);
void note_failed_transfer(Observed& call, std::span<Object* const> datasets) noexcept;

// The calling thread must be recording, and the first dataset must be tracked.
template <class IsCollective, class Perform>
[[gnu::always_inline]] inline void record_transfer(Library& library, Call which, std::span<Object* const> datasets,
                                                   Caller caller, IsCollective is_collective, Perform perform) {
    Local& local = this_thread;
    const Object& dataset = *datasets[0];
    const File& file = *dataset.file;
    const ScopedFlag inside(local.inside_hdf5, true);
    Observed call(library, which, local.site(caller));
    if (is_unusual(file)) [[unlikely]] {
        note_unusual_use(call, dataset, false);
    }
    if (file.parallel && is_collective()) {
        enter_collective_transfer(call, datasets);
    } else {
        call.enter(file.scope, nullptr, dataset.path);
    }
    const Stopwatch stopwatch(!file.mpio && info(which).shape == Shape::h5_read);
    const bool succeeded = perform();
    stopwatch.note_if_slow(call, file.name, dataset.path);
    if (!succeeded) [[unlikely]] {
        note_failed_transfer(call, datasets);
    }
    call.leave(succeeded);
}

}  // namespace rollcall::hdf5
