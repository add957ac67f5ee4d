// Which bytes a count and a datatype cover.
#pragma once

#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "mpi/abi.h"
#include "recorder/recorder.h"

namespace rollcall::mpi {

// From the buffer's address. With MPI_BOTTOM that is 0, and the offsets are addresses.
struct ByteRun {
    std::int64_t offset = 0;
    std::int64_t bytes = 0;

    [[nodiscard]] std::int64_t end() const { return offset + bytes; }
};

struct Layout {
    static constexpr std::size_t most_runs = 4096;

    // From the first byte to the last, even if the layout is not exact. Empty if nothing is known.
    ByteRun bounds;
    // If not, there are no runs: they were too many, or too costly to work out, or MPI could not be asked.
    bool exact = false;
    // Some byte is covered twice, which only data that is read may be. Known only if the layout is exact.
    bool overlaps_itself = false;
    std::vector<ByteRun> pieces = {};  // empty if `bounds` has no gap, so that the usual case allocates nothing

    // In order of address. No two touch.
    [[nodiscard]] std::span<const ByteRun> runs() const {
        if (!exact || bounds.bytes == 0) return {};
        return pieces.empty() ? std::span(&bounds, 1) : std::span(pieces);
    }
};

// One run, repeated in loops inside each other, as in a subarray or a vector. Unlike a layout it may have any number
// of runs, and it has them in the type's own order.
struct Grid {
    struct Repeat {
        std::int64_t count;
        std::int64_t stride;
    };

    ByteRun run;
    std::vector<Repeat> repeats = {};  // the innermost first

    // Of byte number `ordinal`, in elements that are `extent` apart.
    [[nodiscard]] std::int64_t offset_of(std::int64_t ordinal, std::int64_t extent) const {
        std::int64_t offset = run.offset + ordinal % run.bytes;
        ordinal /= run.bytes;
        for (const Repeat& repeat : repeats) {
            offset += ordinal % repeat.count * repeat.stride;
            ordinal /= repeat.count;
        }
        return offset + ordinal * extent;
    }
};

// One element of a type, and the distance to the next.
struct ElementLayout {
    Layout layout;
    std::int64_t extent = 0;
    std::optional<Grid> grid = {};
};

class Layouts {
  public:
    explicit Layouts(const Abi& abi) : abi_(abi) {}

    // Pass only arguments that the standard says are significant: the others may be anything. The lock is given up
    // while a new type is taken apart. A known type costs one look-up, and at most `most_runs` steps if it has gaps.
    Layout of(Held& held, std::int64_t count, Word type) noexcept;
    // The unit of the displacements in MPI_Gatherv and its like. 0 if it is not known.
    std::int64_t extent(Held& held, Word type) noexcept;
    ElementLayout one(Held& held, Word type) { return element(held, type); }

    // The handle may come back as another type.
    void forget(const Held& held, Word type);
    void distrust(const Held& /*held*/, Word type) { kept_ += known_.try_emplace(type).second ? 1 : 0; }

  private:
    static constexpr std::size_t most_kept = 1 << 16;  // types and their runs

    const ElementLayout& element(Held& held, Word type);

    const Abi& abi_;
    std::unordered_map<Word, ElementLayout> known_;
    std::size_t kept_ = 0;
};

}  // namespace rollcall::mpi
