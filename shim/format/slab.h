// Which elements of a dataset or bytes of a file were accessed, and when. The recorder and the report share these
// terms.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

namespace rollcall::format {

inline constexpr std::size_t most_axes = 5;
using Point = std::array<std::uint64_t, most_axes>;

// Indexes along one dimension, in the terms of a hyperslab: `count` blocks that begin `stride` apart.
struct Axis {
    std::uint64_t start = 0;
    std::uint64_t stride = 1;
    std::uint64_t count = 1;
    std::uint64_t block = 1;

    static Axis range(std::uint64_t start, std::uint64_t length) { return {start, length, 1, length}; }
    // Blocks that touch are one, so that equal sets of indexes compare equal.
    static Axis blocks(std::uint64_t start, std::uint64_t stride, std::uint64_t count, std::uint64_t block) {
        return count == 1 || stride == block ? range(start, count * block) : Axis{start, stride, count, block};
    }

    [[nodiscard]] std::uint64_t size() const { return count * block; }
    [[nodiscard]] std::uint64_t end() const { return start + (count - 1) * stride + block; }
    // Its index number `ordinal`, from 0.
    [[nodiscard]] std::uint64_t at(std::uint64_t ordinal) const {
        return start + ordinal / block * stride + ordinal % block;
    }
    // How many of its indexes are less than this one.
    [[nodiscard]] std::uint64_t below(std::uint64_t index) const {
        if (index <= start) return 0;
        if (index >= end()) return size();
        return (index - start) / stride * block + std::min((index - start) % stride, block);
    }
    auto operator<=>(const Axis&) const = default;
};

// In a dataset, an axis for each dimension. In an MPI file the first axis is the bytes, and each further one repeats
// all that is before it, `count` times at `stride`. Unused axes hold the index 0 alone.
using Slab = std::array<Axis, most_axes>;

inline std::uint64_t size_of(const Slab& slab) {
    std::uint64_t size = 1;
    for (const Axis& axis : slab) size *= axis.size();
    return size;
}

// When an access was made, in counts that are the same on every rank.
struct Time {
    // Twice the position of the rank's latest collective while it is inside that one, and one more afterwards.
    std::uint64_t phase = 0;
    // Thorough checks of MPI files only: the same for all the collectives on MPI_COMM_WORLD and the file, and how
    // often the file has been synchronised.
    std::uint64_t progress = 0;
    std::uint64_t syncs = 0;

    [[nodiscard]] Time plus(const Time& step, std::uint64_t times) const {
        return {phase + step.phase * times, progress + step.progress * times, syncs + step.syncs * times};
    }
    [[nodiscard]] Time since(const Time& other) const {
        return {phase - other.phase, progress - other.progress, syncs - other.syncs};
    }
    bool operator==(const Time&) const = default;
};

// Two ranks that have heard nothing from anyone since one collective cannot have waited for each other. So nothing
// orders two accesses with the same `collectives` and `phase`.
struct Access {
    Slab slab;
    std::uint64_t collectives = 0;  // the id of the latest collective's scope; 0 if a message may have come since
    Time time;

    bool operator==(const Access&) const = default;
};

// From one access of a loop to the next.
struct Step {
    std::uint64_t axis = 0;
    std::int64_t shift = 0;
    Time time;

    void apply(Access& access, std::uint64_t times) const {
        access.slab[axis].start += static_cast<std::uint64_t>(shift) * times;
        access.time = access.time.plus(time, times);
    }
};

// The accesses that a loop made, or two loops inside each other.
struct Series {
    std::uint64_t length = 0;
    std::uint64_t inner_length = 0;  // 0 while there is only one loop
    Access first;
    Step inner;
    Step outer;

    [[nodiscard]] Access at(std::uint64_t number) const {
        Access access = first;
        if (inner_length != 0) outer.apply(access, number / inner_length);
        inner.apply(access, inner_length != 0 ? number % inner_length : number);
        return access;
    }
};

// A file has no elements, so its values are compared in words of this many bytes.
inline constexpr std::uint64_t file_word = 4;
inline constexpr std::size_t most_samples = 48;

// The first and the last multiple of each power of two in a range, the roundest last. Where two ranges overlap in part,
// the roundest index of the overlap is a landmark of both.
inline std::vector<std::uint64_t> landmarks(std::uint64_t start, std::uint64_t end) {
    std::vector<std::uint64_t> found;
    for (std::uint64_t unit = 1; unit != 0 && start < end; unit *= 2) {
        const std::uint64_t last = (end - 1) / unit * unit;
        if (last < start) break;
        for (const std::uint64_t index : {last - (last - start) / unit * unit, last}) {
            std::erase(found, index);
            found.push_back(index);
        }
    }
    return found;
}

// Where the values of a write are sampled. Ranks whose writes overlap are likely to have chosen a point in common.
inline std::vector<Point> sample_points(const Slab& slab, bool in_bytes) {
    std::vector<Point> points;
    if (in_bytes) {
        const std::uint64_t first = (slab[0].start + file_word - 1) / file_word;
        const std::uint64_t end = (slab[0].start + slab[0].block) / file_word;
        // With the next word too, since the low half of a round double is zero.
        for (const std::uint64_t word : landmarks(first, end)) {
            points.push_back({word * file_word});
            if (word % 2 == 0 && word + 1 < end) points.push_back({(word + 1) * file_word});
        }
        for (std::uint64_t block = 1; block < std::min<std::uint64_t>(slab[0].count, 8); ++block) {
            for (std::uint64_t word = 0; word < std::min<std::uint64_t>(slab[0].block / file_word, 2); ++word)
                points.push_back({slab[0].start + block * slab[0].stride + word * file_word});
        }
    } else if (size_of(slab) <= most_samples) {
        for (std::uint64_t ordinal = 0; ordinal < size_of(slab); ++ordinal) {
            Point& point = points.emplace_back();
            for (std::uint64_t axis = most_axes, rest = ordinal; axis-- > 0; rest /= slab[axis].size())
                point[axis] = slab[axis].at(rest % slab[axis].size());
        }
    } else {
        // Along each axis in turn, through a point that neighbours across the other axes have in line.
        std::array<std::vector<std::uint64_t>, most_axes> along;
        Point centre{};
        for (std::size_t axis = 0; axis < most_axes; ++axis) {
            const Axis& own = slab[axis];
            if (own.count == 1) along[axis] = landmarks(own.start, own.end());
            for (std::uint64_t at = std::min<std::uint64_t>(own.size(), 16); own.count > 1 && at-- > 0;)
                along[axis].push_back(own.at(at));
            centre[axis] = along[axis].empty() ? own.start : along[axis].back();
        }
        points.push_back(centre);
        for (std::size_t axis = 0; axis < most_axes; ++axis) {
            for (const std::uint64_t index : along[axis]) {
                if (index != centre[axis]) points.emplace_back(centre)[axis] = index;
            }
        }
    }
    points.resize(std::min(points.size(), most_samples));
    return points;
}

// What is kept of the values that a series wrote.
struct Values {
    std::uint64_t digested = 0;  // how many values `digest` covers; 0 if they could not be read
    std::uint64_t digest = 0;    // comparable between series of the same accesses
    // Hashes, at the sample points of the first access. If each access is of one element, of the first accesses.
    std::array<std::uint16_t, most_samples> samples{};
};

}  // namespace rollcall::format
