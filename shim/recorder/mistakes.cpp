// Chooses which mistakes stay.
#include "recorder/mistakes.h"

#include <algorithm>
#include <tuple>

namespace rollcall {
namespace {

bool is_same(const format::Mistake& a, const format::Mistake& b) {
    return a.path == b.path && a.call == b.call && a.fault == b.fault && a.parameter == b.parameter;
}

}  // namespace

format::Mistake& Mistakes::place_for(const format::Mistake& mistake) {
    for (format::Mistake& old : pool_.used()) {
        if (is_same(old, mistake)) return old;
    }
    if (format::Mistake* unused = pool_.take()) return *unused;
    // The program was told of those that failed.
    const auto worth = [](const format::Mistake& old) {
        return std::tuple(old.failed == 0, old.certainty, old.serial);
    };
    return *std::ranges::min_element(pool_.used(), {}, worth);
}

void Mistakes::add(const format::Mistake& mistake) {
    format::Mistake& place = place_for(mistake);
    // MPI has let it pass here before, so it is not what ends a later call.
    if (mistake.certainty != format::Certainty::proved && is_same(place, mistake) && place.value == mistake.value &&
        place.certainty == mistake.certainty && place.failed == 0)
        return;
    format::Mistake unfinished = mistake;
    unfinished.fault = format::Fault::none;
    format::publish(place.fault, format::Fault::none);
    place = unfinished;
    format::publish(place.fault, mistake.fault);
}

void Mistakes::mark_failed(const format::Record& call) {
    // A poll has no serial until it returns.
    const bool serial_tells = !is_poll(call.call) && header_.sections[format::threads].used <= 1;
    for (format::Mistake& mistake : pool_.used()) {
        if (mistake.call == call.call && mistake.path == call.path && mistake.thread == call.thread &&
            (mistake.serial == call.serial || !serial_tells)) {
            mistake.failed = 1;
        }
    }
}

}  // namespace rollcall
