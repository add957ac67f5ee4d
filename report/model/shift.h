// Finds where one of two ranks made collectives that the other did not.
#pragma once

#include "model/line_up.h"

namespace rollcall::model {

struct Upset {
    std::uint64_t position;  // where some ranks' calls did not match, or UINT64_MAX
    Values values;
    Trouble trouble;
};

// The result's party is 0 for the first sequence, and 1 for the second.
std::optional<ExtraCalls> find_shift(const Sequence& first, const Sequence& second, const Paths& paths,
                                     const Upset& upset);

}  // namespace rollcall::model
