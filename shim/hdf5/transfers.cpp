// Reads and writes that are the first of their kind, collective, or failed.
#include "hdf5/transfers.h"

namespace rollcall::hdf5 {

namespace {

// The ranks must name the same datasets. Their paths may differ if their addresses are equal.
void enter_collective_transfer(Observed& call, std::span<Object* const> datasets) {
    format::Record& record = call.record;
    record.flags |= format::Record::collective;
    record.tag = static_cast<std::int32_t>(datasets.size());
    bool named = true;
    bool placed = true;
    for (const Object* dataset : datasets) {
        named = named && dataset != nullptr && !dataset->path.empty();
        placed = placed && dataset != nullptr && dataset->address != 0;
        record.signature = named ? hash_text(dataset->path, record.signature) : format::any_signature;
        record.extra = placed ? mix(record.extra, dataset->address) : 0;
    }
    std::string several;
    if (datasets.size() > 1) {
        guarded([&] {
            for (const Object* dataset : datasets) {
                several.append(several.empty() ? "" : " + ").append(dataset != nullptr ? dataset->path : "");
            }
        });
    }
    format::Scope* scope = datasets[0]->file->scope;
    call.enter(scope, scope, several.empty() ? datasets[0]->path : several);
}

void remember_transfer(const Observed& call, Object& dataset, const Repeatable& repeatable) {
    format::TextSlot path;
    if (call.record.depth != 0 || dataset.path.empty() || dataset.path.size() >= path.text.size()) return;
    path.length = static_cast<std::uint8_t>(dataset.path.copy(path.text.data(), dataset.path.size()));
    if (!call.recorder.hold_if_alone()) return;
    dataset.repeatable = true;
    transfer_repeats.remember(repeatable.key, *this_thread.thread, call.record, repeatable.function, {path, &dataset});
    call.recorder.release_alone();
}

}  // namespace

void record_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route,
                     format::SiteIndex site, const std::optional<Repeatable>& repeatable) {
    Object& dataset = *datasets[0];
    const File& file = *dataset.file;
    const ScopedFlag inside(this_thread.inside_hdf5, true);
    Observed call(library, which, site);
    if (is_unusual(file)) note_unusual_use(call, dataset, false);
    if (file.parallel && route.transfers_collectively()) {
        enter_collective_transfer(call, datasets);
    } else {
        call.enter(file.scope, nullptr, dataset.path);
        if (repeatable && !is_unusual(file)) remember_transfer(call, dataset, *repeatable);
    }
    const Stopwatch stopwatch(info(which).shape == Shape::h5_read && !file.mpio);
    const bool succeeded = route.perform();
    stopwatch.note_if_slow(call.record, file.name, dataset.path);
    if (!succeeded) note_failed_transfer(call.record, datasets);
    call.leave(succeeded);
}

void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept {
    note_failure(*datasets[0]->file->library, record, nullptr);
    if (record.call != Call::H5Dwrite || (record.flags & format::Record::collective) != 0) return;
    for (const Object* dataset : datasets) {
        if (dataset == nullptr || !dataset->file->parallel || !dataset->filtered) continue;
        add_incident(format::IncidentKind::filtered_write, record, dataset->path, dataset->opened_at);
    }
}

}  // namespace rollcall::hdf5
