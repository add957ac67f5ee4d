// Records a read or write of a dataset. For one dataset it allocates nothing and asks HDF5 nothing.
#pragma once

#include "hdf5/observed.h"

namespace rollcall::hdf5 {

// For both functions the calling thread must be recording.

// The first dataset must be tracked.
void record_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route,
                     format::SiteIndex site);

void note_failed_transfer(Observed& call, std::span<Object* const> datasets) noexcept;

template <class Perform>
[[gnu::always_inline]] inline void perform_transfer(Observed& call, bool reads, std::span<Object* const> datasets,
                                                    Perform perform) {
    const Object& dataset = *datasets[0];
    const Stopwatch stopwatch(reads && !dataset.file->mpio);
    const bool succeeded = perform();
    stopwatch.note_if_slow(call, dataset.file->name, dataset.path);
    if (!succeeded) [[unlikely]] {
        note_failed_transfer(call, datasets);
    }
    call.leave(succeeded);
}

// Does nothing, and returns false, unless the transfer repeats the dataset's last. `find` runs under the lock, and
// gives the dataset if the transfer is known to be independent.
template <class Find, class Perform>
[[gnu::always_inline]] inline bool repeat_transfer(Library& library, Call which, format::SiteIndex site, Find find,
                                                   Perform perform) {
    Local& local = this_thread;
    Recorder& recorder = local.recorder();
    if (!recorder.hold_if_alone()) return false;
    Object* dataset = find();
    const bool reads = which == Call::H5Dread;
    const LoggedTransfer* last = dataset != nullptr ? &dataset->last_transfers[reads ? 0 : 1] : nullptr;
    if (last == nullptr || last->thread != local.thread || last->record.site != site || last->record.call != which ||
        local.thread->depth != 0 || dataset->file->open_at_finalize) [[unlikely]] {
        recorder.release_alone();
        return false;
    }
    Observed call(library, *last);
    recorder.release_alone();
    const ScopedFlag inside(local.inside_hdf5, true);
    perform_transfer(call, reads, {&dataset, 1}, perform);
    return true;
}

}  // namespace rollcall::hdf5
