// Sets of elements: what a series of accesses covers, what two have in common, and what none covers.
#pragma once

#include <optional>
#include <span>

#include "model/file_facts.h"

namespace rollcall::model {

// Accesses of one series that make one pattern. In an MPI file it has the first axis only.
struct Piece {
    Slab slab;
    format::Time time;
    bool holds_first = false;  // of the series
};

enum class Repetitions : std::uint8_t { apart, together };

// Adds about `most` pieces at most, from the start of each loop. False if the series has more.
bool add_pieces(const format::Series& series, bool in_bytes, Repetitions repetitions, std::size_t most,
                std::vector<Piece>& pieces);

std::optional<facts::Common> common_to(const Slab& a, const Slab& b);
// The least plain box that holds it, or both.
Slab bounds_of(const Slab& slab);
Slab bounds_of(const Slab& a, const Slab& b);
bool encloses(const Slab& outer, const Slab& inner);
// All of a dataset.
Slab extent_of(const Store& store);

// Adds its plain boxes, while there are fewer than `most`. False if some are left.
bool add_boxes(const Slab& slab, std::size_t most, std::vector<Slab>& boxes);
// The parts of the area that no box covers, in order. Nothing if they are too many.
std::optional<std::vector<Slab>> holes_in(const Slab& area, std::span<const Slab> boxes);

}  // namespace rollcall::model
