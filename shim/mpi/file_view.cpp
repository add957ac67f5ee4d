// Finds the loops in a filetype's runs, and cuts an access out of them.
#include "mpi/file_view.h"

namespace rollcall::mpi {
namespace {

using format::Axis;
using format::Slab;

// The axis that the pattern's next repetition would take.
std::size_t free_axis(const Slab& slab) {
    std::size_t axis = format::most_axes;
    while (axis > 0 && slab[axis - 1].count == 1) --axis;
    return axis;
}

Slab repeated(Slab slab, std::uint64_t stride, std::uint64_t times) {
    const std::size_t axis = free_axis(slab);
    if (times == 1) return slab;
    if (axis == 0) {
        slab[0] = Axis::blocks(slab[0].start, stride, times, slab[0].block);
    } else if (Axis& last = slab[axis - 1]; last.stride * last.count == stride) {
        last.count *= times;
    } else {
        slab[axis] = {0, stride, times, 1};
    }
    return slab;
}

Slab moved(Slab slab, std::uint64_t by) {
    slab[0].start += by;
    return slab;
}

// Joins neighbours that are alike and evenly spaced, which adds one axis at most.
std::vector<Slab> with_loops_joined(const std::vector<Slab>& slabs) {
    std::vector<Slab> joined;
    for (std::size_t first = 0, times = 1; first < slabs.size(); first += times) {
        const Slab& one = slabs[first];
        const std::uint64_t stride = first + 1 < slabs.size() ? slabs[first + 1][0].start - one[0].start : 0;
        for (times = 1; first + times < slabs.size() && slabs[first + times] == moved(one, times * stride);) ++times;
        joined.push_back(repeated(one, stride, times));
    }
    return joined;
}

// Adds the pattern's bytes number `from` up to `to`: the end of one repetition, some whole ones, and the start of one.
void add_slice(const Slab& slab, std::uint64_t from, std::uint64_t to, std::uint64_t done,
               std::vector<FileView::Part>& parts) {
    if (from >= to) return;
    const std::size_t axes = free_axis(slab);
    if (axes == 0) return parts.push_back({{Axis::range(slab[0].start + from, to - from)}, done});
    Slab one = slab;
    one[axes - 1] = Axis::range(slab[axes - 1].start, slab[axes - 1].block);
    const std::uint64_t stride = slab[axes - 1].stride;
    const std::uint64_t size = format::size_of(one);
    while (from < to) {
        const Slab here = moved(one, from / size * stride);
        const std::uint64_t times = from % size == 0 ? (to - from) / size : 0;
        const std::uint64_t bytes = times > 0 ? times * size : std::min(to - from, size - from % size);
        times > 0 ? parts.push_back({repeated(here, stride, times), done})
                  : add_slice(here, from % size, from % size + bytes, done, parts);
        from += bytes;
        done += bytes;
    }
}

// Empty if the filetype is not known, or too irregular. The last axis is kept for the tiles.
std::vector<Slab> slabs_of(const ElementLayout& filetype) {
    constexpr std::size_t most_slabs = 64;
    const auto is_rising = [&](const Grid::Repeat& repeat) { return repeat.stride >= filetype.grid->run.bytes; };
    if (filetype.layout.bounds.offset < 0) return {};
    if (const std::optional<Grid>& grid = filetype.grid;
        grid && grid->repeats.size() < format::most_axes && std::ranges::all_of(grid->repeats, is_rising)) {
        Slab slab{Axis::range(grid->run.offset, grid->run.bytes)};
        for (const Grid::Repeat& repeat : grid->repeats) slab = repeated(slab, repeat.stride, repeat.count);
        return {slab};
    }
    std::vector<Slab> slabs;
    for (const ByteRun& run : filetype.layout.runs()) slabs.push_back({Axis::range(run.offset, run.bytes)});
    for (std::size_t axis = 1; axis < format::most_axes; ++axis) slabs = with_loops_joined(slabs);
    return slabs.size() <= most_slabs ? slabs : std::vector<Slab>();
}

}  // namespace

FileView::FileView(std::int64_t displacement, std::int64_t etype_size, const ElementLayout& filetype)
    : displacement_(displacement), etype_size_(etype_size), tile_(slabs_of(filetype)), extent_(filetype.extent) {
    for (const Slab& slab : tile_) tile_bytes_ += format::size_of(slab);
    known_ = displacement >= 0 && etype_size > 0 && tile_bytes_ > 0 &&
             filetype.extent >= static_cast<std::int64_t>(tile_bytes_);
    if (!known_ || tile_.size() > 1 || tile_[0][0].block != extent_) return;
    displacement_ += tile_[0][0].start;
    tile_.clear();
}

void FileView::add_within_tile(std::uint64_t tile, std::uint64_t from, std::uint64_t to, std::uint64_t done,
                               std::vector<Part>& parts) const {
    std::uint64_t before = 0;
    for (const Slab& slab : tile_) {
        const std::uint64_t after = before + format::size_of(slab);
        const std::uint64_t first = std::max(from, before);
        if (first < std::min(to, after)) {
            add_slice(moved(slab, displacement_ + tile * extent_), first - before, std::min(to, after) - before,
                      done + first - from, parts);
        }
        before = after;
    }
}

void FileView::add_parts(std::uint64_t first, std::uint64_t bytes, std::vector<Part>& parts) const {
    if (tile_.empty()) return parts.push_back({{Axis::range(displacement_ + first, bytes)}});
    for (std::uint64_t done = 0; done < bytes;) {
        const std::uint64_t tile = (first + done) / tile_bytes_;
        const std::uint64_t from = (first + done) % tile_bytes_;
        const std::uint64_t tiles = from == 0 ? (bytes - done) / tile_bytes_ : 0;
        const std::uint64_t to = std::min(tile_bytes_, from + bytes - done);
        const std::size_t known = parts.size();
        add_within_tile(tile, from, to, done, parts);
        if (tiles > 1) {
            for (Part& part : std::span(parts).subspan(known))
                part = {repeated(part.slab, extent_, tiles), part.first_byte, tile_.size() == 1};
        }
        done += tiles > 1 ? tiles * tile_bytes_ : to - from;
    }
}

}  // namespace rollcall::mpi
