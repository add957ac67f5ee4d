// Finds a call that two ranks' histories have in common.
#include "model/courses.h"

#include <map>

namespace rollcall::model {
namespace {

Course cut(const Process& process, Calls calls, std::size_t at) {
    return {process, calls.first(at), calls.subspan(at)};
}

}  // namespace

Courses since_last_together(const Process& one, const Process& other, Stretch stretch) {
    const Calls first(calls_in(one, stretch));
    const Calls second(calls_in(other, stretch));
    const auto meeting = [](const Process& process, const Entry& call) {
        const ScopeView* scope = call.position != 0 && is_programs(call) ? process.scope(call.scope) : nullptr;
        return std::pair(scope != nullptr ? scope->id : 0, call.position);
    };
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> met;
    for (std::size_t at = 0; at < second.size(); ++at) {
        if (const auto key = meeting(other, second[at]); key.first != 0) met[key] = at + 1;
    }
    for (std::size_t after = first.size(); after > 0; --after) {
        if (const auto found = met.find(meeting(one, first[after - 1])); found != met.end())
            return std::pair(cut(one, first, after), cut(other, second, found->second));
    }
    if (stretch == Stretch::opening) return std::pair(cut(one, first, 0), cut(other, second, 0));
    if (first.empty() || second.empty() || first.front().serial != 1 || second.front().serial != 1) return std::nullopt;
    return std::pair(cut(one, first, 1), cut(other, second, 1));
}

Courses since_oldest_message(const Job& job, const Process& sender, const Process& receiver) {
    const Calls sent(sender.history().ring);
    const Calls received(receiver.history().ring);
    const std::vector<Paired> pairs =
        Pairing(job, Stretch::latest, Pairing::Killed::trusted).latest_between(sender, receiver);
    if (pairs.empty()) return std::nullopt;
    return std::pair(cut(sender, sent, pairs.front().send - sent.data()),
                     cut(receiver, received, pairs.front().receive - received.data()));
}

bool names(const Job& job, const Process& process, format::ScopeNumber on, std::int32_t peer, Rank rank) {
    const Scope* scope = job.scope(process, on);
    return scope != nullptr && peer >= 0 && scope->rank_at(peer) == rank;
}

}  // namespace rollcall::model
