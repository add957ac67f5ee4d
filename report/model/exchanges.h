// Finds an exchange of messages that some ranks entered and a partner of theirs passed by.
//
// An exchange is the innermost call of the user's under which a rank both sends and receives, such as a halo update
// or a library's matrix product. Its partners must make that same call.
#pragma once

#include "model/waits.h"

namespace rollcall::model {

struct Bypass {
    // Where each side went when the two parted.
    struct Side {
        RankSet ranks;
        Rank witness = 0;
        Entry call;  // the witness's first there
        Site site;
    };

    Side exchanging;
    Side passing;
    // By the order of the two lines, the passing side has a call of its own that comes first. It has skipped nothing.
    bool passing_strayed = false;
    bool is_sure = true;  // of that
};

// Only among ranks that are deadlocked.
std::optional<Bypass> find_bypass(const Job& job, const Waits& waits);

}  // namespace rollcall::model
