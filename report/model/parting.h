// The frame at which ranks' call paths part. It is the line that sent them different ways.
#pragma once

#include <span>

#include "model/job.h"

namespace rollcall::model {

// The depth of the first frame in which the two differ. Nothing if they do not, or frames are missing from either.
std::optional<std::size_t> parting_depth(const Paths& paths, PathId a, PathId b);

// The frame of `site`'s path at which it first parts from any of the others. The site itself if it never does. If the
// ranks' last call together was already beneath that frame, it was further in that some of them stopped early.
Site where_parted(const Paths& paths, const Site& site, std::span<const Site> others,
                  PathId last_together = PathId::unknown);

// The last call that two ranks made in step. Loops in frames further in than `deepest` belong to that one step.
struct LastCall {
    PathId path = PathId::unknown;
    std::size_t deepest = SIZE_MAX;
};

// Which of two lines, at which paths part, the program reaches first after the call `last`.
struct Precedence {
    bool is_swapped = false;  // the second
    bool is_sure = false;
};
Precedence precedence(const Paths& paths, LastCall last, const Site& one, const Site& other);

// Where a rank that made the call `last` turned away from the one that `site` leads to, at that frame or further in.
Site left_out_at(const Paths& paths, const Site& site, LastCall last);

// The path of the call that each of these ranks returned from last, if that is the same one.
PathId last_together(const Job& job, std::span<const Rank> ranks);

// Whether these ranks have each been at work in a part of the program that the others have never entered, as a master
// and its workers are. Where their paths part then says nothing. `sites` has one for each rank.
bool work_apart(const Job& job, std::span<const Rank> ranks, std::span<const Site> sites);

}  // namespace rollcall::model
