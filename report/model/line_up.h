// Lines the ranks' collectives up by call path, to find those that only some of them made.
//
// One extra call pairs every later call with the wrong one, so the ranks get stuck on a line that is correct.
#pragma once

#include "model/matcher.h"

namespace rollcall::model {

// What has gone wrong apart from this scope's sequence. Paths that differ are legal, so without it they say nothing.
enum class Trouble : std::uint8_t { none, failure, deadlock };

// Adds the extra calls to a divergence. Where the calls all matched, it makes one if the paths show a shift.
void line_up(const Scope& scope, const Paths& paths, Trouble trouble, std::optional<Divergence>& divergence);

}  // namespace rollcall::model
