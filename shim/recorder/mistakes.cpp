// Chooses which mistakes stay.
#include "recorder/mistakes.h"

#include <algorithm>
#include <tuple>

namespace rollcall {

format::Mistake& Mistakes::place_for(const format::Mistake& mistake) {
    for (format::Mistake& old : pool_.used()) {
        if (old.path == mistake.path && old.call == mistake.call && old.fault == mistake.fault &&
            old.parameter == mistake.parameter) {
            return old;
        }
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
