// The rows under a finding about a mistaken call, or about handles that were never freed.
#pragma once

#include "model/mistakes.h"
#include "wording/groups.h"

namespace rollcall::wording::row {

Group mistaken(const Job& job, const Mistake& mistake);
// The other call that it names: the one that freed the handle, say, or that of another thread.
Group behind_mistake(const Job& job, const Mistake& mistake);
Group never_freed(const Job& job, const HandleTally& tally);

}  // namespace rollcall::wording::row
