// Plays the job's first calls, and then its last.
#include "model/replay.h"

#include <algorithm>

#include "model/playback.h"

namespace rollcall::model {
namespace {

std::vector<HeldUp> cycle_in(const Job& job, Stretch stretch) {
    Pairing pairing(job, stretch);
    Playback playback(job, stretch, Playback::Terms::unbuffered, pairing);
    playback.play();
    Rank rank = 0;
    while (rank < job.size() && !playback.holder_of(rank)) ++rank;
    std::vector<HeldUp> chain;
    while (rank < job.size()) {
        const auto again = std::ranges::find(chain, job.rank(rank), &HeldUp::process);
        if (again != chain.end()) return {again, chain.end()};
        const std::optional<Rank> holder = playback.holder_of(rank);
        if (!holder) break;
        const Entry& call = playback.call(playback.position(rank));
        const Entry& begun = call.ends_request > 0 ? playback.call({rank, call.ends_request - 1}) : call;
        chain.push_back({job.rank(rank), &call, &begun, *holder});
        rank = *holder;
    }
    return {};
}

}  // namespace

std::vector<HeldUp> deadlock_without_buffering(const Job& job) {
    if (job.size() > most_played) return {};
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (job.rank(rank) == nullptr || !job.rank(rank)->done_with_mpi()) return {};
    }
    const std::vector<HeldUp> cycle = cycle_in(job, Stretch::opening);
    return cycle.empty() ? cycle_in(job, Stretch::latest) : cycle;
}

}  // namespace rollcall::model
