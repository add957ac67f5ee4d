// Puts findings into words.
#pragma once

#include "model/job.h"
#include "model/report.h"

namespace rollcall::wording {

// Writes the finding's summary and advice, from its facts.
void put_in_words(const model::Job& job, model::Finding& finding);

// A note that says that this finding followed from the one before.
model::Finding as_consequence(const model::Finding& finding);

// Adds to the advice that `--thorough` may find the cause.
enum class Suspect : std::uint8_t { buffers, wildcards };
void suggest_thorough(model::Finding& finding, Suspect suspect);

// About a whole run, so there is no job for a rule to look at.
model::Finding unreadable_logs(const std::vector<std::string>& damage);
model::Finding nothing_recorded();

}  // namespace rollcall::wording
