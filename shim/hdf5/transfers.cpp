// Reads and writes that have no plan yet, are collective, or have failed.
#include "hdf5/transfers.h"

namespace rollcall::hdf5 {

namespace {

// The ranks must name the same datasets. Their paths may differ if their addresses are equal.
void enter_collective_transfer(Observed& call, std::span<Object* const> datasets) {
    format::Record& record = call.record;
    record.flags |= format::Record::collective;
    record.tag = static_cast<std::int32_t>(datasets.size());
    bool named = !datasets[0]->file->asynchronous;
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
}

void leave_plan(Library& library, const format::Record& record, Object& dataset, Caller caller) {
    PathCache::Entry* known = this_thread.paths->cache.find(caller);
    TransferPlan plan{record, memo_epoch, &dataset, &library};
    if (known == nullptr || known->stack.has_python || record.depth != 0 || !has_joined(this_thread)) return;
    if (dataset.path.empty() || dataset.path.size() >= plan.path.text.size()) return;
    plan.path.length = static_cast<std::uint8_t>(dataset.path.copy(plan.path.text.data(), dataset.path.size()));
    dataset.is_planned = true;
    new (&known->memo) TransferPlan(plan);
}

}  // namespace

void record_any_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route, Caller caller) {
    Object& dataset = *datasets[0];
    const File& file = *dataset.file;
    const ScopedFlag inside(this_thread.inside_hdf5, true);
    Observed call(library, which, caller);
    if (is_unusual(file)) note_unusual_use(call.record, dataset, false);
    if (file.parallel && route.transfers_collectively()) {
        enter_collective_transfer(call, datasets);
    } else {
        if (file.scope != nullptr) call.record.scope = file.scope->number;
        if (!is_unusual(file) && datasets.size() == 1) leave_plan(library, call.record, dataset, caller);
        call.begin(nullptr, nullptr, dataset.path);
    }
    perform_transfer(call, which, datasets, route);
}

void note_failed_transfer(const format::Record& record, std::span<Object* const> datasets) noexcept {
    Observed::hold()->ring.mark_failed(record.serial);
    note_failure(*datasets[0]->file->library, record, nullptr);
    // netCDF returns the error as its own.
    if (info(record.call).shape == Shape::h5_write && !is_netcdf(record.outer)) note_lost_write(record, *datasets[0]);
    if (record.call != Call::H5Dwrite || (record.flags & format::Record::collective) != 0) return;
    for (const Object* dataset : datasets) {
        if (dataset == nullptr || !dataset->file->parallel || !dataset->filtered) continue;
        Observed::hold()->incidents.add(format::IncidentKind::filtered_write, record, dataset->path,
                                        dataset->opened_at);
    }
}

}  // namespace rollcall::hdf5
