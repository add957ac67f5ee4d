// Finds a receive from any rank that could have taken another rank's message, where that does harm.
#pragma once

#include "model/facts.h"
#include "model/misfits.h"

namespace rollcall::model {

struct Race {
    using Harm = facts::MessageRace::Harm;

    Harm harm;
    const Scope* scope;
    MessageEnd wildcard;
    MessageEnd taken;
    MessageEnd rival;
    std::optional<MessageEnd> later;  // the receive that took the rival, or that waits; after a probe, its receive
};

// Among the ranks' openings. One for each rank and line.
std::vector<Race> find_races(const Job& job);

bool receives_from_any_rank(const Process& process);

}  // namespace rollcall::model
