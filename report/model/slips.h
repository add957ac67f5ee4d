// Finds where two ranks that exchange messages turn after turn slipped out of step.
//
// When a rank leaves out a halo update, its next one may answer its partner's. It shows only later, when a message
// does not fit or never comes.
#pragma once

#include "model/courses.h"

namespace rollcall::model {

// Where each side went when the two parted.
struct Slip {
    struct Side {
        RankSet ranks;
        Rank witness = 0;
        Entry call;  // the witness's first there
        Site site;
    };

    Side calling;  // at the line that the other side passed by
    Side passing;
    bool is_exchange = true;  // that line; if not, it is the passing side that is in one
    bool is_sure = true;      // that it is not the other way round
};

// Only if the two have been in step before, by the same lines.
std::optional<Slip> find_slip(const Job& job, const Process& one, const Process& other);

// Adds the ranks that parted in the same way from either witness.
void add_partners(const Job& job, Slip& slip);

}  // namespace rollcall::model
