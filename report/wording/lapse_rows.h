// The rows under findings about epochs, windows, buffers and requests.
#pragma once

#include "model/window_bytes.h"
#include "wording/rows.h"

namespace rollcall::wording::row {

Group lapsed(const Job& job, const Process& process, const Lapse& lapse);
// The lapse's other call.
Group beside_lapse(const Job& job, const Lapse& lapse);
Group overwrote(const Job& job, PathId path);
Group overran(const Job& job, const Overrun& overrun);
Group window_part(const Job& job, const WindowPart& part);
Group accessed(const Job& job, const WindowAccess& access, Rank target);
Group unmatched_start(const Job& job, const Channel& completes, Rank target);

}  // namespace rollcall::wording::row
