// Reads and writes that are no plain repeat, or have failed.
#include "hdf5/transfers.h"

#include "hdf5/regions.h"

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

bool is_timed(Call which, const File& file) { return info(which).shape == Shape::h5_read && !file.mpio; }

// Leaves a plan with `known`, which may be null.
void enter_with_plan(Observed& call, Call which, Object& dataset, PathCache::Entry* known) {
    Recorder& recorder = this_thread.recorder();
    TransferPlan plan{.record = call.record,
                      .epoch = memo_epoch,
                      .which = static_cast<std::uint64_t>(which),
                      .id = dataset.id,
                      .function = call.library.known_real(which),
                      .is_timed = is_timed(which, *dataset.file),
                      .recorder = &recorder,
                      .dataset = &dataset};
    const Held held = recorder.hold();
    call.enter(held, dataset.path);
    if (known == nullptr || known->stack.has_python || call.is_nested() || !has_joined(this_thread)) return;
    if (dataset.path.empty() || dataset.path.size() >= plan.path.size()) return;
    plan.is_plain = !dataset.file->parallel && !recorder.is_shared();
    plan.model = held->ring.latest();
    dataset.path.copy(plan.path.data(), dataset.path.size());
    dataset.is_planned = true;
    new (&known->memo) TransferPlan(plan);
}

}  // namespace

void record_any_transfer(Library& library, Call which, std::span<Object* const> datasets, Route& route, Caller caller) {
    Object& dataset = *datasets[0];
    const File& file = *dataset.file;
    const auto perform = [&](const CallFrame& call) {
        const bool succeeded = route.perform();
        if (succeeded && file.parallel && (info(which).shape == Shape::h5_write || is_thorough()))
            note_selections(call.entered(), datasets, route);
        return succeeded;
    };
    const bool is_collective = file.parallel && route.transfers_collectively();
    TransferPlan* plan = remembered_transfer(this_thread.paths->cache.find(caller), which);
    if (plan != nullptr && plan->dataset == &dataset && datasets.size() == 1 && !is_collective) {
        RepeatedTransfer call(*plan, caller);
        if (call.enter_again(Observed::hold())) return call.perform(plan->is_timed, [&] { return perform(call); });
    }
    const ScopedFlag inside(this_thread.inside_hdf5, true);
    Observed call(library, which, caller);
    if (is_unusual(file)) note_unusual_use(call.record, dataset, false);
    // A forked child has just found that the file is its own.
    if (is_collective && file.parallel) {
        enter_collective_transfer(call, datasets);
    } else {
        if (file.scope != nullptr) call.record.scope = file.scope->number;
        const bool can_plan = !is_unusual(file) && datasets.size() == 1;
        enter_with_plan(call, which, dataset, can_plan ? this_thread.paths->cache.find(caller) : nullptr);
    }
    perform_transfer(call, datasets, is_timed(which, file), [&] { return perform(call); });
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
