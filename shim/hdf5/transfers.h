// Records a read or write of a dataset. For one dataset it allocates nothing and asks HDF5 nothing.
#pragma once

#include "hdf5/observed.h"

namespace rollcall::hdf5 {

// `site` is given only if the return address does not settle it. `dataset` is an id or an object's address.
[[gnu::always_inline]] inline TransferRepeats::Key transfer_key(Call which, std::uintptr_t return_address,
                                                                std::optional<format::SiteIndex> site,
                                                                std::uintptr_t dataset, std::uintptr_t list) {
    return {return_address | static_cast<std::uintptr_t>(which) << 48U, dataset, list,
            site ? 1 + static_cast<std::uintptr_t>(*site) : 0};
}

// What a later transfer must match to be logged as a copy of this one, and the function that it then calls.
struct Repeatable {
    TransferRepeats::Key key;
    void* function = nullptr;
};

// The calling thread must be recording, and the first dataset tracked.
void record_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route,
                     format::SiteIndex site, const std::optional<Repeatable>& repeatable);

void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept;

// Does nothing, and returns false, unless an independent transfer with this key is remembered. `perform` is given the
// function that was remembered with it.
template <class Perform>
[[gnu::always_inline]] inline bool repeat_transfer(const TransferRepeats::Key& key, bool reads, Perform perform) {
    Local& local = this_thread;
    if (local.process == nullptr || local.inside_hdf5 || !local.recorder().hold_if_alone()) [[unlikely]] {
        return false;
    }
    Recorder& recorder = local.recorder();
    const TransferRepeats::Entry* earlier = transfer_repeats.find<4>(key, local.thread);
    if (earlier == nullptr) [[unlikely]] {
        recorder.release_alone();
        return false;
    }
    CallGuard guard(recorder, *local.thread, earlier->record, 0, &earlier->details.path);
    recorder.release_alone();

    // Only this thread writes entries, and not from inside a call.
    Object* const& dataset = earlier->details.dataset;
    const ScopedFlag inside(local.inside_hdf5, true);
    const Stopwatch stopwatch(reads && !dataset->file->mpio);
    const bool succeeded = perform(earlier->function);
    if (reads) stopwatch.note_if_slow(guard.record, dataset->file->name, dataset->path);
    if (!succeeded) [[unlikely]] {
        note_failed_transfer(guard.record, {&dataset, 1});
    }
    const auto held = recorder.hold();
    guard.leave(succeeded ? 0 : -1);
    return true;
}

}  // namespace rollcall::hdf5
