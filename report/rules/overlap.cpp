// Ranks that write the same elements with nothing to order them leave whichever value came last. Under `--thorough`,
// a rank that reads them may get the value from before.
#include <algorithm>

#include "model/conflicts.h"
#include "rules/rules.h"
#include "wording/files.h"

namespace rollcall::rules {
namespace {

using Verdict = facts::Overlap::Values;

struct Clash {
    RankPiece one;
    RankPiece other;
    facts::Common common;
    Verdict values = Verdict::unknown;
};

// The clashes between the writes of two lines, or of one. What the values of some show is taken to hold for all.
struct LineClashes {
    std::vector<Clash> clashes;
    Verdict values = Verdict::unknown;
    bool only_shared_ends = true;
    bool only_same_places = true;
    bool one_encloses = false;
    bool may_be_ordered = false;
};

bool are_twins(const Region& a, const Region& b) {
    const std::uint64_t last = std::min(a.series.length, b.series.length) - 1;
    const auto agree_at = [&](std::uint64_t number) { return a.series.at(number) == b.series.at(number); };
    return a.values.digested == b.values.digested && agree_at(0) && agree_at(last) && agree_at(last / 2);
}

// Those that were taken at the piece's time.
std::map<format::Point, std::uint16_t> samples_of(const RankPiece& piece, bool in_bytes) {
    const format::Series& series = piece.region->series;
    const format::Values& values = piece.region->values;
    std::map<format::Point, std::uint16_t> samples;
    if (format::size_of(series.first.slab) == 1) {
        for (std::size_t at = 0; at < std::min({series.length, values.digested, format::most_samples}); ++at) {
            const format::Access access = series.at(at);
            format::Point point;
            std::ranges::transform(access.slab, point.begin(), &Axis::start);
            if (access.time == piece.time) samples[point] = values.samples[at];
        }
    } else if (piece.holds_first) {
        const std::vector<format::Point> points = format::sample_points(series.first.slab, in_bytes);
        for (std::size_t at = 0; at < points.size(); ++at) samples[points[at]] = values.samples[at];
    }
    return samples;
}

Verdict compare_values(const RankPiece& one, const RankPiece& other, bool in_bytes) {
    const Region& a = *one.region;
    const Region& b = *other.region;
    if (a.values.digested == 0 || b.values.digested == 0) return Verdict::unknown;
    if (are_twins(a, b)) {
        if (!one.holds_first || !other.holds_first) return Verdict::unknown;
        return a.values.digest == b.values.digest ? Verdict::same : Verdict::different;
    }
    const auto theirs = samples_of(other, in_bytes);
    Verdict verdict = Verdict::unknown;
    for (const auto& [point, hash] : samples_of(one, in_bytes)) {
        const auto same_point = theirs.find(point);
        if (same_point == theirs.end()) continue;
        if (same_point->second != hash) return Verdict::different;
        verdict = Verdict::same;
    }
    return verdict;
}

// One slice ends with the element that the next begins with.
bool share_an_end(const RankPiece& one, const RankPiece& other) {
    for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
        const auto& [low, high] = std::minmax(one.slab[axis], other.slab[axis]);
        const std::uint64_t element = one.region->element_size;
        if (low.block > element && high.block > element && low.start + low.block == high.start + element) return true;
    }
    return false;
}

// The rank made this same write too. Ranks that all make the same writes, one after another, leave the last one's
// values.
bool also_makes(const SharedStore& shared, Rank rank, const Region& region) {
    const auto side =
        std::ranges::lower_bound(shared.sides, rank, {}, [](const auto& each) { return each.process->rank; });
    return region.values.digested != 0 && std::ranges::any_of(side->use->regions, [&](const Region& own) {
               return !own.reads && are_twins(own, region) && own.values.digest == region.values.digest;
           });
}

// Without values to compare, an overlap counts only beside another sign of a fault. So does one that may be ordered,
// since a rank may replace what another wrote.
std::optional<Severity> judge(const LineClashes& lines, const Coverage& coverage, bool has_hole) {
    const bool differ = lines.values == Verdict::different;
    if (lines.may_be_ordered) {
        const bool is_shifted = !lines.only_same_places && !lines.only_shared_ends;
        const bool is_fault = is_shifted && differ && (has_hole || !lines.one_encloses);
        return is_fault ? std::optional(Severity::warning) : std::nullopt;
    }
    if (coverage.would_fit) return lines.values == Verdict::same ? Severity::note : Severity::warning;
    if (lines.values == Verdict::same || lines.only_shared_ends) return std::nullopt;
    if (differ || (has_hole && !lines.only_same_places)) return Severity::warning;
    return lines.one_encloses ? std::optional(Severity::note) : std::nullopt;
}

// Along the axes that the ranks share out, and level with the overlap on the others, such as that of time steps.
Slab area_beside(const Coverage& coverage, const Slab& overlap) {
    if (coverage.would_fit) return coverage.area;
    std::map<Rank, Slab> by_rank;
    for (const RankPiece& piece : coverage.pieces) {
        Slab& bounds = by_rank.try_emplace(piece.rank, piece.slab).first->second;
        bounds = bounds_of(bounds, piece.slab);
    }
    Slab area = bounds_of(overlap);
    for (const auto& [rank, bounds] : by_rank) {
        for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
            if (bounds[axis] != by_rank.begin()->second[axis]) area[axis] = coverage.area[axis];
        }
    }
    return area;
}

std::vector<Slab> holes_beside(const Coverage& coverage, const Slab& overlap) {
    constexpr std::size_t most_boxes = 8192;
    if (!coverage.is_complete) return {};
    std::vector<Slab> boxes;
    for (const RankPiece& piece : coverage.pieces) {
        if (!add_boxes(piece.slab, most_boxes, boxes)) return {};
    }
    std::ranges::sort(boxes);
    return holes_in(area_beside(coverage, overlap), boxes).value_or(std::vector<Slab>());
}

facts::RegionMap map_of(const Coverage& coverage, const LineClashes& lines, const std::vector<Slab>& holes) {
    constexpr std::size_t most_drawn = 600;
    facts::RegionMap map{.area = coverage.area, .written = {}, .overlaps = {}, .holes = holes};
    const std::size_t share = std::max<std::size_t>(most_drawn / std::max<std::size_t>(coverage.pieces.size(), 1), 1);
    for (const RankPiece& piece : coverage.pieces) {
        std::vector<Slab> boxes;
        const std::size_t room = map.written.size() < most_drawn ? share : 0;
        if (!add_boxes(piece.slab, room, boxes)) map.is_cut = true;
        for (const Slab& box : boxes) map.written.push_back({piece.rank, box});
    }
    for (const Clash& clash : std::span(lines.clashes).first(std::min(lines.clashes.size(), most_drawn))) {
        std::vector<Slab> boxes;
        const Slab& finer = clash.one.slab[0].count > 1 ? clash.one.slab : clash.other.slab;
        add_boxes(finer, 64, boxes);
        for (const Slab& box : boxes) {
            const auto common = common_to(box, &finer == &clash.one.slab ? clash.other.slab : clash.one.slab);
            if (common && map.overlaps.size() < most_drawn && std::ranges::count(map.overlaps, common->bounds) == 0)
                map.overlaps.push_back(common->bounds);
        }
    }
    return map;
}

// A digest covers a whole series, so it does not say in which of its writes the values differ.
facts::Common told_part(const Clash& clash, bool in_bytes) {
    std::vector<Piece> all;
    if (clash.values == Verdict::different && are_twins(*clash.one.region, *clash.other.region) &&
        clash.one.region->series.length == clash.other.region->series.length)
        add_pieces(clash.one.region->series, in_bytes, Repetitions::together, 2, all);
    return all.size() == 1 ? facts::Common{all[0].slab, format::size_of(all[0].slab)} : clash.common;
}

std::optional<Finding> overlap_of(const Job& job, const SharedStore& shared, const Coverage& coverage,
                                  const LineClashes& lines) {
    const Clash& first = *std::ranges::find(lines.clashes, lines.values, &Clash::values);
    facts::Overlap overlap{.store = shared.store,
                           .ranks = {},
                           .common = told_part(first, shared.store.in_bytes),
                           .call = first.one.region->call,
                           .values = lines.values,
                           .may_be_ordered = lines.may_be_ordered,
                           .would_fit = coverage.would_fit};
    const bool may_count = coverage.would_fit || (lines.values != Verdict::same && !lines.only_shared_ends);
    if (may_count) overlap.holes = holes_beside(coverage, first.common.bounds);
    std::optional<Severity> severity = judge(lines, coverage, !overlap.holes.empty());
    if (!severity) return std::nullopt;
    // Atomic mode exists to let writes meet.
    const auto is_atomic = [](const SharedStore::Side& side) { return side.use->atomic; };
    if (!coverage.would_fit && std::ranges::any_of(shared.sides, is_atomic)) severity = Severity::note;

    Groups groups;
    RankSet listed;
    for (const Clash& clash : lines.clashes) {
        const bool is_first_place = clash.common.bounds == first.common.bounds;
        if (!is_first_place && !encloses(overlap.common.bounds, clash.common.bounds)) overlap.elsewhere = true;
        for (const RankPiece* piece : {&clash.one, &clash.other}) {
            if (is_first_place) overlap.ranks.add(piece->rank);
            if (listed.contains(piece->rank)) continue;
            listed.add(piece->rank);
            const bool whole_series = is_first_place && overlap.common.bounds != first.common.bounds;
            groups.add(piece->rank, row::accessed(job, shared.store, *piece->region,
                                                  whole_series ? overlap.common.bounds : piece->slab));
        }
    }
    overlap.is_whole = !shared.store.in_bytes && overlap.common.bounds == coverage.area;
    overlap.map = map_of(coverage, lines, overlap.holes);
    return Finding{.kind = Kind::overlapping_writes,
                   .severity = *severity,
                   .facts = std::move(overlap),
                   .groups = groups.finish(),
                   .culprit = job.site(first.other.region->path),
                   .involved = listed};
}

std::optional<Finding> overlap_in(const Job& job, const SharedStore& shared, Conflicts& conflicts, bool& all_compared) {
    constexpr std::size_t most_kept = 4096;
    // The connector alone sees no barrier either.
    const bool sees_order = shared.sides.front().process->sees_mpi;
    std::map<std::pair<std::pair<PathId, PathId>, bool>, LineClashes> by_lines;
    all_compared &=
        conflicts.each_between_writes(shared, [&](const RankPiece& one, const RankPiece& other, auto common) {
            if (!one.is_dated() && !sees_order) return;
            const Verdict values = compare_values(one, other, shared.store.in_bytes);
            if (values != Verdict::same && also_makes(shared, one.rank, *other.region) &&
                also_makes(shared, other.rank, *one.region))
                return;
            LineClashes& lines = by_lines[{std::minmax(one.region->path, other.region->path), !one.is_dated()}];
            lines.may_be_ordered = !one.is_dated();
            lines.only_same_places = lines.only_same_places && one.slab == other.slab;
            const bool at_ends = share_an_end(one, other);
            const bool says_more =
                values != Verdict::unknown && lines.values != Verdict::different && values != lines.values;
            if (says_more) lines.values = values;
            if (says_more || lines.clashes.size() < most_kept) lines.clashes.push_back({one, other, common, values});
            lines.only_shared_ends = lines.only_shared_ends && at_ends;
            const std::uint64_t ours = format::size_of(one.region->series.first.slab);
            const std::uint64_t theirs = format::size_of(other.region->series.first.slab);
            if (one.region->values.digested != 0 && other.region->values.digested != 0 && ours != theirs &&
                common.size == std::min(ours, theirs))
                lines.one_encloses = true;
        });
    if (by_lines.empty()) return std::nullopt;
    const Coverage coverage(job, shared);
    std::optional<Finding> worst;
    for (const auto& [paths, lines] : by_lines) {
        if (std::optional<Finding> finding = overlap_of(job, shared, coverage, lines)) worst = std::move(finding);
        if (worst && worst->severity == Severity::warning) break;
    }
    return worst;
}

std::optional<Finding> unordered_read_in(const Job& job, const SharedStore& shared, Conflicts& conflicts,
                                         bool& all_compared) {
    std::optional<Finding> finding;
    std::optional<Coverage> coverage;
    Groups groups;
    RankSet readers;
    RankSet writers;
    all_compared &= conflicts.each_with_read(shared, [&](const RankPiece& write, const RankPiece& read, auto common) {
        if (readers.contains(read.rank) || (finding && finding->culprit != job.site(read.region->path))) return;
        // A rank that wrote those elements itself reads its own values. If the other's differ, that is an overlap.
        if (!coverage) coverage.emplace(job, shared);
        const auto own = std::ranges::equal_range(coverage->pieces, read.rank, {}, &RankPiece::rank);
        if (std::ranges::any_of(own, [&](const RankPiece& piece) {
                const auto both = common_to(piece.slab, write.slab);
                return both && encloses(both->bounds, common.bounds);
            }))
            return;
        if (!finding) {
            finding = Finding{.kind = Kind::unordered_read,
                              .severity = Severity::warning,
                              .facts = facts::UnorderedRead{shared.store, read.rank, write.rank, common,
                                                            read.time.syncs != write.time.syncs, read.region->call},
                              .culprit = job.site(read.region->path)};
        }
        readers.add(read.rank);
        groups.add(read.rank, row::accessed(job, shared.store, *read.region, read.slab));
        if (!writers.contains(write.rank))
            groups.add(write.rank, row::accessed(job, shared.store, *write.region, write.slab));
        writers.add(write.rank);
    });
    if (finding) {
        finding->groups = groups.finish();
        finding->involved = groups.ranks();
    }
    return finding;
}

}  // namespace

Findings file_conflicts(const Evidence& evidence, const Symptoms&) {
    constexpr std::size_t most_findings = 32;
    const Job& job = evidence.job;
    const std::vector<SharedStore> stores = shared_stores(job);
    Conflicts conflicts(stores);
    Findings findings;
    facts::DroppedRegions dropped;
    for (const SharedStore& shared : stores) {
        // A static library's own MPI-IO cannot be told from the program's.
        if (shared.store.in_bytes && !shared.sides.front().process->unseen.empty()) continue;
        bool all_compared = true;
        std::optional<Finding> finding = overlap_in(job, shared, conflicts, all_compared);
        if (!finding) finding = unordered_read_in(job, shared, conflicts, all_compared);
        if (finding && findings.size() < most_findings) findings.push_back(std::move(*finding));
        if (!all_compared) dropped.file = shared.store.file;
    }
    std::ranges::stable_partition(findings, [](const Finding& finding) { return finding.severity != Severity::note; });
    for (const Process& process : job.processes) {
        if (process.files.regions_left) dropped.ranks.add(process.rank);
    }
    if (!dropped.ranks.empty() || !dropped.file.empty())
        findings.push_back({Kind::incomplete_log, Severity::note, dropped});
    return findings;
}

}  // namespace rollcall::rules
