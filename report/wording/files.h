// The rows under the findings about wrong files.
#pragma once

#include "wording/groups.h"

namespace rollcall::wording::row {

Group accessed(const Job& job, const Store& store, const Region& region, const Slab& part);
Group lost_write(const Job& job, const Incident& incident, std::string_view message);
Group opened_alone(const Job& job, const LoneOpen& open);

}  // namespace rollcall::wording::row
