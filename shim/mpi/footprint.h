// The memory that a call reads or writes.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "mpi/layout.h"

namespace rollcall::mpi {

class Footprint {
  public:
    // A layout that is not exact adds nothing, so a footprint never has a byte too many.
    void add(Word buffer, const Layout& layout);
    // Puts the runs in order. Returns whether some byte was added twice.
    bool finish();

    [[nodiscard]] bool empty() const { return bounds_.bytes == 0; }
    [[nodiscard]] std::int64_t bytes() const;
    // How many bytes both cover.
    [[nodiscard, gnu::always_inline]] std::int64_t overlap(const Footprint& other) const {
        const bool may = bounds_.offset < other.bounds_.end() && other.bounds_.offset < bounds_.end();
        return may ? overlap_of_runs(other) : 0;
    }
    // Of what the memory holds now. Nothing if it cannot be read: it is a GPU's, or has been unmapped.
    [[nodiscard]] std::optional<std::uint64_t> digest() const;

  private:
    [[nodiscard]] std::span<const ByteRun> runs() const {
        return pieces_.empty() ? std::span(&bounds_, empty() ? 0 : 1) : std::span(pieces_);
    }
    [[nodiscard]] std::int64_t overlap_of_runs(const Footprint& other) const;

    ByteRun bounds_;               // its offset is an address
    std::vector<ByteRun> pieces_;  // empty while there is only one run
    bool repeats_ = false;
};

}  // namespace rollcall::mpi
