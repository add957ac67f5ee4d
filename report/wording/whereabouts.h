// The row that says where a rank is.
#pragma once

#include "model/report.h"
#include "model/waits.h"

namespace rollcall::wording::row {

// Where the process is now, or was when it ended.
model::Group whereabouts(const model::Job& job, const model::Process& process);
// The same, with what it waits for as the detail.
model::Group waiting(const model::Job& job, const model::Waits& waits, const model::Process& process);

}  // namespace rollcall::wording::row
