// Folds loops into patterns, and intersects and subtracts those.
#include "model/geometry.h"

#include <algorithm>

namespace rollcall::model {
namespace {

struct Loop {
    format::Step step;
    std::uint64_t times;
};

// What an axis covers as it moves, if that is an axis too.
std::optional<Axis> swept(Axis axis, std::int64_t signed_shift, std::uint64_t times) {
    if (times == 1 || signed_shift == 0) return axis;
    auto shift = static_cast<std::uint64_t>(signed_shift);
    if (signed_shift < 0) shift = -shift;
    if (times > (std::uint64_t{1} << 62U) / shift) return std::nullopt;
    if (signed_shift < 0) axis.start -= shift * (times - 1);
    const std::uint64_t reach = axis.block + shift * (times - 1);
    if (axis.count == 1)
        return shift <= axis.block ? Axis::range(axis.start, reach) : Axis{axis.start, shift, times, axis.block};
    if (shift == axis.stride * axis.count) return Axis{axis.start, axis.stride, axis.count * times, axis.block};
    if (shift <= axis.block && reach <= axis.stride) return Axis::blocks(axis.start, axis.stride, axis.count, reach);
    return std::nullopt;
}

// The loops are the innermost first.
bool add_loops(Piece piece, std::vector<Loop> loops, Repetitions repetitions, std::size_t most,
               std::vector<Piece>& pieces) {
    for (auto loop = loops.begin(); loop != loops.end();) {
        const bool at_once =
            repetitions == Repetitions::together || loop->times == 1 || loop->step.time == format::Time{};
        Axis& axis = piece.slab[loop->step.axis];
        const std::optional<Axis> folded = at_once ? swept(axis, loop->step.shift, loop->times) : std::nullopt;
        if (folded) axis = *folded;
        loop = folded ? loops.erase(loop) : loop + 1;
    }
    if (loops.empty()) {
        pieces.push_back(piece);
        return true;
    }
    const Loop outermost = loops.back();
    loops.pop_back();
    for (std::uint64_t turn = 0; turn < outermost.times; ++turn) {
        if (turn > 0 && pieces.size() >= most) return false;
        if (!add_loops(piece, loops, repetitions, most, pieces)) return false;
        piece.slab[outermost.step.axis].start += static_cast<std::uint64_t>(outermost.step.shift);
        piece.time = piece.time.plus(outermost.step.time, 1);
        piece.holds_first = false;
    }
    return true;
}

struct CommonAxis {
    Axis bounds;
    std::uint64_t size = 0;
};

// Where both have very many blocks, only the first of them are compared.
CommonAxis common_to(const Axis& a, const Axis& b) {
    const std::uint64_t first = std::max(a.start, b.start);
    const std::uint64_t end = std::min(a.end(), b.end());
    if (first >= end) return {};
    if (a == b) return {a, a.size()};
    const bool by_a = a.count == 1 || (b.count > 1 && a.stride >= b.stride);
    const Axis& coarse = by_a ? a : b;
    const Axis& fine = by_a ? b : a;
    // With one stride, what holds for a few blocks holds for all.
    const std::uint64_t patience = a.stride == b.stride ? 3 : 4096;
    const std::uint64_t first_block = (first - coarse.start) / coarse.stride;
    std::uint64_t size = 0;
    std::uint64_t least = 0;
    std::uint64_t greatest = 0;
    for (std::uint64_t tried = 0; first_block + tried < coarse.count && tried < (size > 0 ? 4096 : patience); ++tried) {
        const std::uint64_t start = coarse.start + (first_block + tried) * coarse.stride;
        if (start >= end) break;
        const std::uint64_t from = fine.below(start);
        const std::uint64_t to = fine.below(start + coarse.block);
        if (from >= to) continue;
        if (size == 0) least = fine.at(from);
        greatest = fine.at(to - 1);
        size += to - from;
    }
    return {Axis::range(least, greatest + 1 - least), size};
}

bool bounds_meet(const Slab& a, const Slab& b) {
    for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
        if (a[axis].start >= b[axis].end() || b[axis].start >= a[axis].end()) return false;
    }
    return true;
}

void add_remainder(Slab hole, const Slab& box, std::vector<Slab>& holes) {
    for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
        const Axis own = hole[axis];
        const std::uint64_t first = std::max(own.start, box[axis].start);
        const std::uint64_t end = std::min(own.end(), box[axis].end());
        if (own.start < first) holes.emplace_back(hole)[axis] = Axis::range(own.start, first - own.start);
        if (end < own.end()) holes.emplace_back(hole)[axis] = Axis::range(end, own.end() - end);
        hole[axis] = Axis::range(first, end - first);
    }
}

}  // namespace

bool add_pieces(const format::Series& series, bool in_bytes, Repetitions repetitions, std::size_t most,
                std::vector<Piece>& pieces) {
    most += pieces.size();
    const auto add = [&](std::uint64_t first, std::vector<Loop> loops) {
        const format::Access access = series.at(first);
        Piece piece{access.slab, access.time, first == 0};
        for (std::size_t axis = format::most_axes; in_bytes && --axis > 0;) {
            const Axis repeats = std::exchange(piece.slab[axis], Axis{});
            const format::Step step{.axis = 0, .shift = static_cast<std::int64_t>(repeats.stride), .time = {}};
            loops.insert(loops.begin(), {step, repeats.count});
        }
        return add_loops(piece, std::move(loops), repetitions, most, pieces);
    };
    const std::uint64_t rounds = series.inner_length != 0 ? series.length / series.inner_length : 0;
    const std::uint64_t done = rounds * series.inner_length;
    const bool all = rounds == 0 || add(0, {{series.inner, series.inner_length}, {series.outer, rounds}});
    return (done == series.length || add(done, {{series.inner, series.length - done}})) && all;
}

std::optional<facts::Common> common_to(const Slab& a, const Slab& b) {
    if (!bounds_meet(a, b)) return std::nullopt;
    facts::Common common{.bounds = {}, .size = 1};
    for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
        const CommonAxis along = common_to(a[axis], b[axis]);
        if (along.size == 0) return std::nullopt;
        common.bounds[axis] = along.bounds;
        common.size *= along.size;
    }
    return common;
}

Slab bounds_of(const Slab& slab) { return bounds_of(slab, slab); }

Slab bounds_of(const Slab& a, const Slab& b) {
    Slab bounds;
    for (std::size_t axis = 0; axis < format::most_axes; ++axis) {
        const std::uint64_t start = std::min(a[axis].start, b[axis].start);
        bounds[axis] = Axis::range(start, std::max(a[axis].end(), b[axis].end()) - start);
    }
    return bounds;
}

bool encloses(const Slab& outer, const Slab& inner) {
    const std::optional<facts::Common> common = common_to(outer, inner);
    return common && common->size == format::size_of(inner);
}

Slab extent_of(const Store& store) {
    Slab all;
    for (std::size_t axis = 0; axis < store.dimensions; ++axis)
        all[axis] = Axis::range(0, std::max<std::uint64_t>(store.extent[axis], 1));
    return all;
}

bool add_boxes(const Slab& slab, std::size_t most, std::vector<Slab>& boxes) {
    const auto strided = std::ranges::find_if(slab, [](const Axis& axis) { return axis.count > 1; });
    if (strided == slab.end()) {
        if (boxes.size() >= most) return false;
        boxes.push_back(slab);
        return true;
    }
    Slab part = slab;
    for (std::uint64_t block = 0; block < strided->count; ++block) {
        part[strided - slab.begin()] = Axis::range(strided->start + block * strided->stride, strided->block);
        if (!add_boxes(part, most, boxes)) return false;
    }
    return true;
}

std::optional<std::vector<Slab>> holes_in(const Slab& area, std::span<const Slab> boxes) {
    constexpr std::size_t most_holes = 1024;
    std::vector<Slab> holes{area};
    for (const Slab& box : boxes) {
        const auto touched = std::ranges::partition(holes, [&](const Slab& hole) { return !bounds_meet(hole, box); });
        const std::vector<Slab> cut(touched.begin(), touched.end());
        holes.erase(touched.begin(), touched.end());
        for (const Slab& hole : cut) add_remainder(hole, box, holes);
        if (holes.size() > most_holes) return std::nullopt;
    }
    std::ranges::sort(holes);
    return holes;
}

}  // namespace rollcall::model
