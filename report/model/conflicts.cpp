// Groups the pieces by their time, and sweeps each group along one axis.
#include "model/conflicts.h"

#include <algorithm>
#include <map>
#include <set>

namespace rollcall::model {
namespace {

using Pieces = std::vector<const RankPiece*>;

// Along which the pieces lie most apart.
std::size_t widest_axis(const Pieces& group, std::size_t dimensions) {
    std::size_t best = 0;
    std::size_t most_starts = 0;
    for (std::size_t axis = 0; dimensions > 1 && axis < dimensions; ++axis) {
        std::set<std::uint64_t> starts;
        for (const RankPiece* piece : group) starts.insert(piece->slab[axis].start);
        if (starts.size() > most_starts) std::tie(best, most_starts) = std::pair(axis, starts.size());
    }
    return best;
}

// Loops that move in step meet in their first turns as they do in all.
bool moves_alike(const format::Series& a, const format::Series& b) {
    const auto same = [](const format::Step& one, const format::Step& other) {
        return one.axis == other.axis && one.shift == other.shift && one.time == other.time;
    };
    return same(a.inner, b.inner) && same(a.outer, b.outer) && a.inner_length == b.inner_length;
}

}  // namespace

std::vector<SharedStore> shared_stores(const Job& job) {
    std::vector<SharedStore> stores;
    std::unordered_map<std::uint64_t, std::size_t> by_key;
    for (const Process& process : job.processes) {
        for (const StoreUse& use : process.files.stores) {
            if (!process.is_rank) continue;
            const auto [place, added] = by_key.try_emplace(use.key, stores.size());
            SharedStore& shared = added ? stores.emplace_back(SharedStore{use.store, {}}) : stores[place->second];
            shared.sides.push_back({&process, &use});
            for (std::size_t axis = 0; axis < format::most_axes; ++axis)
                shared.store.extent[axis] = std::max(shared.store.extent[axis], use.store.extent[axis]);
        }
    }
    std::erase_if(stores, [](const SharedStore& shared) { return shared.sides.size() < 2; });
    for (SharedStore& shared : stores)
        std::ranges::sort(shared.sides, {}, [](const SharedStore::Side& side) { return side.process->rank; });
    return stores;
}

Conflicts::Conflicts(std::span<const SharedStore> stores) {
    constexpr std::size_t pieces_of_job = 200'000;
    std::size_t regions = 1;
    for (const SharedStore& shared : stores) {
        for (const SharedStore::Side& side : shared.sides) regions += side.use->regions.size();
    }
    pieces_of_region_ = std::clamp<std::size_t>(pieces_of_job / regions, 2, 1024);
}

bool Conflicts::add_pieces_of(const SharedStore& store, std::vector<RankPiece>& pieces) const {
    std::map<PathId, const format::Series*> cut;
    bool enough = true;
    std::vector<Piece> own;
    for (const auto& [process, use] : store.sides) {
        for (const Region& region : use->regions) {
            own.clear();
            if (!add_pieces(region.series, store.store.in_bytes, Repetitions::apart, pieces_of_region_, own))
                enough =
                    moves_alike(*cut.try_emplace(region.path, &region.series).first->second, region.series) && enough;
            for (const Piece& piece : own) pieces.push_back({piece, process->rank, &region});
        }
    }
    return enough;
}

bool Conflicts::sweep(Pieces& group, bool with_reads, const Visit& visit) {
    const std::size_t axis = widest_axis(group, format::most_axes);
    std::ranges::stable_sort(group, [axis](const RankPiece* a, const RankPiece* b) {
        return std::tie(a->slab[axis].start, a->slab) < std::tie(b->slab[axis].start, b->slab);
    });
    Pieces open;
    for (const RankPiece* piece : group) {
        if (!with_reads && !open.empty() && open.back()->slab == piece->slab) {
            if (open.back()->rank != piece->rank)
                visit(*open.back(), *piece, {piece->slab, format::size_of(piece->slab)});
            continue;
        }
        std::erase_if(open, [&](const RankPiece* other) { return other->slab[axis].end() <= piece->slab[axis].start; });
        comparisons_left_ -= std::ssize(open);
        if (comparisons_left_ < 0) return false;
        for (const RankPiece* other : open) {
            if (other->rank == piece->rank || (with_reads && other->region->reads == piece->region->reads)) continue;
            const std::optional<facts::Common> common = common_to(other->slab, piece->slab);
            if (!common) continue;
            // A visit costs more than a comparison.
            comparisons_left_ -= 100;
            other->region->reads ? visit(*piece, *other, *common) : visit(*other, *piece, *common);
        }
        open.push_back(piece);
    }
    return true;
}

bool Conflicts::each_between_writes(const SharedStore& store, const Visit& visit) {
    std::vector<RankPiece> pieces;
    bool all = add_pieces_of(store, pieces);
    std::map<std::pair<std::uint64_t, std::uint64_t>, Pieces> groups;
    for (const RankPiece& piece : pieces) {
        if (piece.region->reads) continue;
        const std::uint64_t when = piece.is_dated() ? piece.time.phase : static_cast<std::uint64_t>(piece.region->path);
        groups[{when, piece.region->series.first.collectives}].push_back(&piece);
    }
    for (auto& [time, group] : groups) all = sweep(group, false, visit) && all;
    return all;
}

// In an MPI file, a write reaches another rank only by a sync, an ordering and a second sync. HDF5's own tests and
// examples make do with the ordering.
bool Conflicts::each_with_read(const SharedStore& store, const Visit& visit) {
    const auto reads = [](const auto& side) { return std::ranges::any_of(side.use->regions, &Region::reads); };
    const auto atomic = [](const auto& side) { return side.use->atomic; };
    if (std::ranges::none_of(store.sides, reads) || std::ranges::any_of(store.sides, atomic)) return true;
    std::vector<RankPiece> pieces;
    bool all = add_pieces_of(store, pieces);
    std::map<std::pair<std::uint64_t, std::uint64_t>, Pieces> groups;
    for (const RankPiece& piece : pieces) {
        const std::uint64_t collectives = piece.region->series.first.collectives;
        if (!store.store.in_bytes) {
            if (collectives != 0) groups[{piece.time.phase, collectives}].push_back(&piece);
        } else if (piece.time.progress != 0) {
            groups[{piece.time.syncs, 0}].push_back(&piece);
            if (!piece.region->reads) groups[{piece.time.syncs + 1, 0}].push_back(&piece);
        }
    }
    const auto unless_read_first = [&](const RankPiece& write, const RankPiece& read, const facts::Common& common) {
        if (write.time.progress <= read.time.progress) visit(write, read, common);
    };
    for (auto& [time, group] : groups) all = sweep(group, true, unless_read_first) && all;
    return all;
}

Coverage::Coverage(const Job& job, const SharedStore& shared) : area(extent_of(shared.store)) {
    constexpr std::size_t most_pieces = 100'000;
    std::vector<Piece> own;
    for (const auto& [process, use] : shared.sides) {
        is_complete = is_complete && !use->partial;
        for (const Region& region : use->regions) {
            if (region.reads) continue;
            own.clear();
            const std::size_t room = most_pieces - std::min(most_pieces, pieces.size());
            is_complete =
                add_pieces(region.series, shared.store.in_bytes, Repetitions::together, room, own) && is_complete;
            for (const Piece& piece : own) pieces.push_back({piece, process->rank, &region});
        }
    }
    const Scope* scope = job.scope(shared.sides.front().use->scope);
    const auto is_done = [](const Member& member) { return member.ended() && !member.process->files.regions_left; };
    is_complete = is_complete && scope != nullptr && scope->complete() && std::ranges::all_of(scope->members, is_done);
    std::uint64_t written = 0;
    for (const RankPiece& piece : pieces) {
        written += format::size_of(piece.slab);
        if (shared.store.in_bytes) area = bounds_of(area, piece.slab);
    }
    would_fit = is_complete && written == format::size_of(area);
}

}  // namespace rollcall::model
