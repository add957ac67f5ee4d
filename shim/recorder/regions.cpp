// Merges accesses into series, and tells when each was made.
#include "recorder/regions.h"

#include <optional>

namespace rollcall {
namespace {

// Nothing unless one is the other, moved along one axis at most.
std::optional<format::Step> step_between(const format::Access& from, const format::Access& to) {
    format::Step step{.time = to.time.since(from.time)};
    for (std::size_t axis = 0; axis < format::most_axes && step.shift == 0; ++axis) {
        step.shift = static_cast<std::int64_t>(to.slab[axis].start - from.slab[axis].start);
        if (step.shift != 0) step.axis = axis;
    }
    format::Access moved = from;
    step.apply(moved, 1);
    return moved == to ? std::optional(step) : std::nullopt;
}

// The second access sets the inner loop's step. The first that does not follow it ends that loop, and sets the outer's.
bool extend(format::Series& series, const format::Access& access) {
    if (series.at(series.length) != access) {
        const std::optional<format::Step> step = step_between(series.first, access);
        if (!step || series.inner_length != 0) return false;
        (series.length == 1 ? series.inner : series.outer) = *step;
        if (series.length > 1) format::publish(series.inner_length, series.length);
    }
    format::publish(series.length, series.length + 1);
    return true;
}

}  // namespace

Regions::Regions(format::Header& header, Ring& ring, Scopes& scopes)
    : header_(header),
      ring_(ring),
      scopes_(scopes),
      stores_(header, format::stores),
      regions_(header, format::regions),
      opens_(header, format::lone_opens),
      by_key_(stores_.capacity()),
      latest_(regions_.capacity()) {}

format::Store* Regions::store(const format::Scope& file, std::uint64_t object, std::string_view dataset) {
    const std::uint64_t key = mix(file.id, object) >> 1U | 1U;
    if (format::Store** known = by_key_.find(key)) return *known;
    format::Store* store = regions_.room() > 0 ? stores_.take() : nullptr;
    if (store == nullptr || by_key_.insert(key, store) == nullptr) {
        header_.flags |= format::Header::regions_left;
        return nullptr;
    }
    *store = {.scope = file.id, .dataset = {}, .file = {}};
    store->dataset.assign_tail(dataset);
    store->file.assign_tail(file.name.view().substr(file.name.view().rfind('/') + 1));
    format::publish(store->key, key);
    return store;
}

const format::Scope* Regions::scope_of(const format::Record& call) {
    if (call.scope == format::ScopeNumber::none) return nullptr;
    if (last_scope_ == nullptr || last_scope_->number != call.scope) last_scope_ = scopes_.numbered(call.scope);
    return last_scope_;
}

// What HDF5 says to other ranks by itself is no order that a program can rely on.
bool Regions::may_order(const format::Record& call) {
    const CallInfo& row = info(call.call);
    if ((call.flags & format::Record::by_hdf5) != 0) return false;
    const bool independent =
        call.position == 0 && (row.api == Api::mpi ? row.has(Arg::file) : row.shape != Shape::h5_close);
    if (independent) return false;
    const format::Scope* scope = scope_of(call);
    return scope == nullptr || scope->members.size > 1;
}

format::Access Regions::now(const format::Record& call) {
    if (call.position != 0) {
        const format::Scope* scope = scope_of(call);
        return {.slab = {}, .collectives = scope != nullptr ? scope->id : 0, .time = {.phase = 2 * call.position}};
    }
    // Another thread may be receiving, and the connector alone sees no MPI call.
    const bool threaded =
        (header_.flags & format::Header::concurrent) != 0 && header_.sections[format::threads].used > 1;
    if (threaded || (header_.flags & format::Header::sees_mpi) == 0) return {};
    const std::optional<format::Record> latest =
        ring_.latest_where(scanned_, [&](const format::Record& each) { return may_order(each); });
    if (!latest || latest->serial > scanned_) {
        const Shape shape = latest ? info(latest->call).shape : Shape::unknown;
        const bool together = latest && (latest->position != 0 || shape == Shape::close || shape == Shape::h5_close);
        const format::Scope* scope = together ? scope_of(*latest) : nullptr;
        collectives_ = scope != nullptr ? scope->id : 0;
        position_ = scope != nullptr ? latest->position : 0;
    }
    scanned_ = call.serial;
    return {.slab = {}, .collectives = collectives_, .time = {.phase = 2 * position_ + 1}};
}

std::uint64_t Regions::world_collectives() {
    const format::Scope& first = format::table<format::Scope>(header_, format::scopes).front();
    return first.kind == format::ScopeKind::world ? first.digest.count : 0;
}

// One irregular store leaves room for the others.
bool Regions::has_room(const format::Store& store) const {
    return regions_.room() > 0 && store.regions < regions_.capacity() / 3;
}

void Regions::drop(format::Store& store) {
    store.flags |= format::Store::partial;
    header_.flags |= format::Header::regions_left;
}

format::Region* Regions::add(format::Store& store, const format::Record& call, bool reads, std::uint32_t part,
                             const format::Access& access) {
    const auto row = static_cast<std::uint32_t>(stores_.index(store));
    const std::uint64_t line = mix(static_cast<std::uint64_t>(call.path) << 32U | row, 2 * part + (reads ? 1 : 0)) / 2;
    format::Region** latest = latest_.find(line);
    if (latest != nullptr && extend((*latest)->series, access)) return *latest;
    if (!has_room(store)) {
        drop(store);
        return nullptr;
    }
    format::Region* region = regions_.take();
    ++store.regions;
    *region = {.series = {.first = access, .inner = {}, .outer = {}},
               .values = {},
               .store = row,
               .path = call.path,
               .call = call.outer != Call::none ? call.outer : call.call,
               .reads = static_cast<std::uint8_t>(reads ? 1 : 0)};
    format::publish(region->series.length, std::uint64_t{1});
    latest_.erase(latest);
    latest_.insert(line, region);
    return region;
}

// Reads only excuse a file that is then replaced, so they get half of the table.
bool Regions::wants_open(bool writes) {
    const bool has_room = opens_.room() > (writes ? 0 : opens_.capacity() / 2);
    if (!has_room) header_.flags |= writes ? format::Header::regions_left : format::Header::reads_left;
    return has_room;
}

format::LoneOpen* Regions::add(const format::LoneOpen& open) {
    format::LoneOpen* row = opens_.take();
    if (row == nullptr) return nullptr;
    format::LoneOpen unnamed = open;
    unnamed.place = 0;
    *row = unnamed;
    format::publish(row->place, open.place);
    return row;
}

}  // namespace rollcall
