// Reads a line of source for signs that it is not always run.
#pragma once

#include <initializer_list>
#include <span>
#include <vector>

#include "model/paths.h"

namespace rollcall::model {

// As a whole word, in any letter case. `words` are in lower case.
bool has_word(std::string_view text, std::initializer_list<std::string_view> words);

// Whether the line may be one branch of an `if` and its `else`.
inline bool is_alternative(const Site& frame) { return frame.in_branch || has_word(frame.source, {"else"}); }

// Some ranks made the call that `site` leads to, and the others' lines are `others`. The logs cannot say at which
// frame of its path the others turned away, so these are the site, and the frames whose calls stand under a condition.
// The likeliest is first.
std::vector<Site> deciding_lines(const Paths& paths, const Site& site, std::span<const Site> others);

}  // namespace rollcall::model
