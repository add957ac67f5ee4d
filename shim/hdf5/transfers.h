// Records a read or write of a dataset. For one dataset it allocates nothing and asks HDF5 nothing.
#pragma once

#include <concepts>

#include "hdf5/observed.h"

namespace rollcall::hdf5 {

void record_collective_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route,
                                Caller caller);
[[gnu::cold]] void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept;

// The calling thread must be recording, and the first dataset tracked. A program may do this a million times a second,
// so it is compiled for each kind of route.
template <std::derived_from<Route> SomeRoute>
[[gnu::always_inline]] inline void record_transfer(Library& library, Call which, std::span<Object* const> datasets,
                                                   SomeRoute& route, Caller caller) {
    const Object& dataset = *datasets[0];
    const File& file = *dataset.file;
    const ScopedFlag inside(this_thread.inside_hdf5, true);
    if (is_unusual(file)) [[unlikely]] {
        note_unusual_use(Observed(library, which, caller).record, dataset, false);
    }
    if (file.parallel && route.transfers_collectively()) {
        return record_collective_transfer(library, which, datasets, route, caller);
    }
    Observed call(library, which, caller);
    call.begin(file.scope, nullptr, dataset.path);
    const Stopwatch stopwatch(info(which).shape == Shape::h5_read && !file.mpio);
    const bool succeeded = route.perform();
    stopwatch.note_if_slow(call.entered(), file.name, dataset.path);
    if (!succeeded) note_failed_transfer(call.entered(), datasets);
    call.end(succeeded);
}

}  // namespace rollcall::hdf5
