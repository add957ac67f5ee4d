// The report for a terminal: the cause first, then where the ranks stand.
#pragma once

#include "model/report.h"

namespace rollcall::render {

std::string text(const model::Report& report, bool colour = false);

// Phrases that the other formats share.
std::string totals(const model::Report& report);
std::string roll_heading(const model::Report& report);
std::string roll_in_words(const model::RollGroup& group);
// A finding's groups and advice, as plain lines of printable text.
std::string particulars(const model::Finding& finding);

// The costliest waits so far. Empty if there are none.
std::string times_text(const model::Report& report, bool colour);
std::string time_in_words(const model::TimeAtLine& line);

}  // namespace rollcall::render
