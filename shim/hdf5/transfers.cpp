// Reads and writes that are collective, or have failed.
#include "hdf5/transfers.h"

namespace rollcall::hdf5 {

// The ranks must name the same datasets. Their paths may differ if their addresses are equal.
void record_collective_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route,
 Caller caller) {
    Observed call(library, which, caller);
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
    call.begin(scope, scope, several.empty() ? datasets[0]->path : several);
    const bool succeeded = route.perform();
    if (!succeeded) note_failed_transfer(record, datasets);
    call.end(succeeded);
}

void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept {
    note_failure(*datasets[0]->file->library, record, nullptr);
    if (record.call != Call::H5Dwrite || (record.flags & format::Record::collective) != 0) return;
    for (const Object* dataset : datasets) {
        if (dataset == nullptr || !dataset->file->parallel || !dataset->filtered) continue;
        Observed::hold()->incidents.add(format::IncidentKind::filtered_write, record, dataset->path, dataset->opened_at);
    }
}

}  // namespace rollcall::hdf5
