// The ranks that work longest are late. What the others wait beyond the late ranks' own waits is lost: the rest is the
// cost of the communication itself.
#include "model/lateness.h"

#include <cmath>
#include <map>
#include <numeric>

namespace rollcall::model {
namespace {

constexpr double least_lost_share = 0.15;
constexpr double least_lost_microseconds = 1.5e6;  // for each rank that is held up

// Empty unless every rank has times: the one without may be the late one.
std::vector<const Process*> timed_ranks(const Job& job) {
    std::vector<const Process*> ranks;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        const Process* process = job.rank(rank);
        if (process == nullptr || process->times.empty() || !process->sees_mpi) return {};
        ranks.push_back(process);
    }
    return ranks.size() > 1 && !job.all_singletons() ? ranks : std::vector<const Process*>();
}

// Those nearer to the longest working time than to the mean.
RankSet longest_working(const std::vector<const Process*>& ranks) {
    std::vector<double> work;
    work.reserve(ranks.size());
    for (const Process* process : ranks) work.push_back(static_cast<double>(time_spent(*process, Occupation::working)));
    const double mean = std::accumulate(work.begin(), work.end(), 0.0) / static_cast<double>(work.size());
    const double line = (std::ranges::max(work) + mean) / 2;
    RankSet late;
    for (Rank rank = 0; rank < std::ssize(work); ++rank) {
        if (work[rank] > line) late.add(rank);
    }
    return late;
}

// Follows the waits outwards from the late ranks, since a rank that waits is late for its own neighbours in turn.
// Ranks that only wait among themselves are never reached.
std::vector<TimedWait> waits_behind(const Job& job, const std::vector<const Process*>& ranks, const RankSet& late,
                                    std::uint64_t span) {
    std::vector<TimedWait> reached;
    std::multimap<Rank, TimedWait> by_peer;
    std::multimap<const Scope*, TimedWait> by_scope;
    for (const Process* process : ranks) {
        if (late.contains(process->rank)) continue;
        for (const TimeSpent& time : process->times) {
            if (time.occupation != Occupation::waiting || time.microseconds == 0) continue;
            const Scope* scope = job.scope(*process, time.scope);
            if (scope == nullptr) {
                reached.push_back({process, &time});
            } else if (time.peer >= 0) {
                by_peer.insert({scope->rank_at(time.peer), {process, &time}});
            } else {
                by_scope.insert({scope, {process, &time}});
            }
        }
    }
    const auto take = [&](auto& from, auto key) {
        const auto [first, last] = from.equal_range(key);
        for (auto each = first; each != last; ++each) reached.push_back(each->second);
        from.erase(first, last);
    };
    const auto follow = [&](const Process& awaited) {
        take(by_peer, awaited.rank);
        for (const ScopeView& view : awaited.scopes()) take(by_scope, job.scope(view.id));
    };
    for (const Process* process : ranks) {
        if (late.contains(process->rank)) follow(*process);
    }
    std::vector<std::uint64_t> waited(ranks.size());
    const std::uint64_t telling = std::max<std::uint64_t>(span / 10, 1);
    for (std::size_t at = 0; at < reached.size(); ++at) {
        const TimedWait wait = reached[at];
        std::uint64_t& sum = waited[wait.process->rank];
        if (std::exchange(sum, sum + wait.time->microseconds) < telling && sum >= telling) follow(*wait.process);
    }
    return reached;
}

// A share from n looks has a standard error of at most 0.5 / sqrt(n), and the busiest of many ranks is off by several.
double sampling_error(const Process& process) {
    double samples = 1;
    for (const TimeSpent& time : process.times) samples += static_cast<double>(time.samples);
    return 2.5 / std::sqrt(samples);
}

}  // namespace

std::uint64_t time_spent(const Process& process, Occupation occupation) {
    std::uint64_t sum = 0;
    for (const TimeSpent& time : process.times) sum += time.occupation == occupation ? time.microseconds : 0;
    return sum;
}

Lateness lateness_of(const Job& job) {
    const std::vector<const Process*> ranks = timed_ranks(job);
    std::uint64_t span = 0;
    for (const Process* process : ranks) {
        span = std::max(span, time_spent(*process, Occupation::working) + time_spent(*process, Occupation::waiting) +
                                  time_spent(*process, Occupation::idle));
    }
    if (span == 0) return {};
    Lateness result{.microseconds = span, .late = longest_working(ranks)};
    if (result.late.empty()) return result;
    result.waits = waits_behind(job, ranks, result.late, span);

    double unavoidable = 0;
    for (const Process* process : ranks) {
        if (result.late.contains(process->rank))
            unavoidable += static_cast<double>(time_spent(*process, Occupation::waiting));
    }
    unavoidable /= static_cast<double>(result.late.size());
    std::vector<double> excess(ranks.size(), -unavoidable);
    for (const TimedWait& wait : result.waits)
        excess[wait.process->rank] += static_cast<double>(wait.time->microseconds);

    const auto whole = static_cast<double>(span);
    double lost = 0;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (excess[rank] < whole / 20) continue;
        result.held_up.add(rank);
        lost += excess[rank];
    }
    result.lost = lost / whole / job.size();
    const double each = lost / static_cast<double>(std::max<std::int64_t>(result.held_up.size(), 1));
    const bool matters = result.lost >= least_lost_share && each >= least_lost_microseconds &&
                         each / whole >= sampling_error(*job.rank(result.late.front()));
    return matters ? result : Lateness{.microseconds = span};
}

}  // namespace rollcall::model
