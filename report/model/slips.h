// Finds where two ranks' messages slipped out of step, so that one exchange's sends met another's receives.
//
// When a rank leaves out a halo update, its next one answers its partner's. Nothing waits, and nothing shows until two
// messages differ in size or type.
#pragma once

#include "model/misfits.h"

namespace rollcall::model {

struct Slip {
    // One end of the first message that was paired wrongly.
    struct End {
        Rank rank = 0;
        Call call = Call::none;
        Site site;  // where its path parts from the other's
    };

    End caller;  // the end whose line the other rank passed by
    End other;
    bool is_sure = true;  // that it is not the other way round
};

// The slip that led to this misfit, if the earlier messages between the two ranks show one.
std::optional<Slip> find_slip(const Job& job, const Misfit& misfit);

}  // namespace rollcall::model
