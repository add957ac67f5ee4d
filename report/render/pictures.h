// The page's pictures, as inline SVG.
#pragma once

#include "render/terminal.h"
#include "render/transcript.h"

namespace rollcall::render {

// The attributes that narrow a text to fit, if it needs that. Its end may hold a rank or a line, so it is not cut.
inline std::string squeezed(std::string_view text, int pixels) {
    constexpr std::size_t widest_letter = 8;
    if (width(text) * widest_letter <= static_cast<std::size_t>(pixels)) return {};
    return " lengthAdjust=spacingAndGlyphs textLength=" + std::to_string(pixels);
}

// A row for each cohort and a column for each call, around the first difference.
std::string calls_picture(const model::Job& job, const std::vector<Cohort>& cohorts, const Transcript& transcript);

// The wait-for graph between the cohorts.
std::string waits_picture(const std::vector<Cohort>& cohorts, const model::Report& report);

// How long each band of ranks worked and waited.
std::string times_picture(const model::Times& times);

}  // namespace rollcall::render
