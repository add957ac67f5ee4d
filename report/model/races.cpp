// Holds the receiver in its wildcard, and lets every other rank go as far as it can. A send that is then reached does
// not depend on what the wildcard took.
#include "model/races.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "model/playback.h"
#include "model/waits.h"

namespace rollcall::model {
namespace {

using Harm = Race::Harm;

bool is_probe(const Entry& call) { return call.shape() == Shape::probe; }

// The races of one receiver.
class RaceSearch {
  public:
    RaceSearch(Pairing& pairing, Playback& playback, const Process& receiver)
        : pairing_(pairing), playback_(playback), receiver_(receiver), calls_(receiver.history().opening) {
        for (const Paired& pair : playback.pairs_of(receiver.rank)) {
            (is_probe(*pair.receive) ? probes_ : takers_).emplace(pair.send, pair.receive);
            if (pair.receive->source == format::any_peer)
                last_wildcard_[{pair.scope, pair.sender, pair.send->tag}] = pair.receive;
        }
    }

    void run(std::vector<Race>& races) {
        std::set<PathId> found;
        std::size_t held_at = 0;
        playback_.rewind();
        for (const Paired& pair : playback_.pairs_of(receiver_.rank)) {
            if (pair.receive->source != format::any_peer || found.contains(pair.receive->path)) continue;
            // A request is open to messages until its wait. The playback cannot go back for one that ended out of turn.
            const Playback::Event begun = playback_.event_of(receiver_, *pair.receive);
            // A synchronous send returns as soon as it is matched, and its rank may then tell others.
            const Playback::Event end =
                is_synchronous(pair.send->call) ? begun : playback_.end_of(begun).value_or(begun);
            if (end.place < held_at) continue;
            held_at = end.place;
            playback_.play(end);
            for (const Member& sender : pair.scope->members) {
                const Entry* rival = sender.process != pair.sender ? rival_of(pair, sender) : nullptr;
                const std::optional<Race> race = rival != nullptr ? harm_of(pair, sender, *rival) : std::nullopt;
                if (race && found.insert(pair.receive->path).second) races.push_back(*race);
            }
        }
    }

  private:
    [[nodiscard]] const Entry* taker_of(const Entry& send) const {
        const auto found = takers_.find(&send);
        return found != takers_.end() ? found->second : nullptr;
    }

    // The sender's first message that the wildcard would accept, if that could have been there in time.
    const Entry* rival_of(const Paired& pair, const Member& sender) {
        const Entry& wildcard = *pair.receive;
        const auto sends = pairing_.sends(sender, receiver_.scope(wildcard.scope)->members.self);
        // Wildcards come in order, so what one has passed over stays so.
        std::size_t& at = cursors_[{&sender, wildcard.receive_tag}];
        const auto is_gone = [&](const Entry* send) {
            const Entry* taker = taker_of(*send);
            return !tags_match(wildcard.receive_tag, send->tag) || (taker != nullptr && taker < &wildcard);
        };
        while (at < sends.size() && is_gone(sends[at])) ++at;
        if (at == sends.size() || !playback_.has_entered(playback_.event_of(*sender.process, *sends[at])))
            return nullptr;
        // A call that has no step, such as MPI_Comm_dup or MPI_Win_fence, may have kept the two apart.
        const Entry* taker = taker_of(*sends[at]);
        const std::vector<const Entry*>& own = after_gaps_of(receiver_);
        const auto gap = std::ranges::upper_bound(own, &wildcard);
        if (gap != own.end() && (taker == nullptr || *gap <= taker)) return nullptr;
        // So may one that the sender made with other ranks.
        const std::vector<const Entry*>& theirs = after_gaps_of(*sender.process);
        return std::ranges::upper_bound(theirs, sends[at]) - theirs.begin() <= gap - own.begin() ? sends[at] : nullptr;
    }

    // The steps that follow a call without one.
    const std::vector<const Entry*>& after_gaps_of(const Process& process) {
        const auto [known, is_new] = after_gaps_.try_emplace(&process);
        const std::vector<Entry>& calls = process.history().opening;
        for (std::size_t place = 1; is_new && place < calls.size(); ++place) {
            if (calls[place].serial > calls[place - 1].serial + 1) known->second.push_back(&calls[place]);
        }
        return known->second;
    }

    [[nodiscard]] std::optional<Race> harm_of(const Paired& pair, const Member& sender, const Entry& rival) const {
        const Entry& wildcard = *pair.receive;
        const Entry* taker = taker_of(rival);
        const auto race = [&](Harm harm, const Entry* later) {
            return Race{harm,
                        pair.scope,
                        receiving_end(receiver_, wildcard),
                        sending_end(*pair.sender, *pair.send),
                        sending_end(*sender.process, rival),
                        later != nullptr ? std::optional(receiving_end(receiver_, *later)) : std::nullopt};
        };
        if (taker == nullptr) {
            const Entry* waiting = starved_receive(pair, sender, rival);
            return waiting != nullptr ? std::optional(race(Harm::starved, waiting)) : std::nullopt;
        }
        // The program has shown that it deals with either, if the same line found the rival too.
        const auto probe = probes_.find(&rival);
        const bool was_probed = probe != probes_.end() && probe->second->source == format::any_peer;
        if (is_probe(wildcard) && ((was_probed && probe->second->path == wildcard.path) || rival.tag != pair.send->tag))
            return std::nullopt;

        const Entry* receive = is_probe(wildcard) ? taker_of(*pair.send) : &wildcard;
        if (receive == nullptr) return std::nullopt;
        const Contents sent = contents_of(*sender.process, rival.sent);
        const Contents room = contents_of(receiver_, receive->room);
        const Entry* own_receive = receive != &wildcard ? receive : nullptr;
        if (fit_of(sent, room) == Fit::other_type) return race(Harm::other_type, own_receive);
        // After a probe, the count may come from its status.
        if (!is_probe(wildcard) && overflows(sent, room)) return race(Harm::too_long, nullptr);

        const std::int32_t source = pair.receive->found_source;
        const auto last = last_wildcard_.find({pair.scope, sender.process, rival.tag});
        const bool has_later_wildcard = last != last_wildcard_.end() && last->second > &wildcard;
        if (!accepts(*taker, source, pair.send->tag) && !was_probed && !has_later_wildcard)
            return race(Harm::starves, taker);
        return std::nullopt;
    }

    // A later receive that has no message, and would have had the wildcard's.
    [[nodiscard]] const Entry* starved_receive(const Paired& pair, const Member& sender, const Entry& rival) const {
        if (receiver_.opening_over || !receiver_.blocked()) return nullptr;
        for (const Entry& call : calls_ | std::views::reverse) {
            if (&call == pair.receive) break;
            const bool is_open = call.source != format::no_peer && call.found_source == format::no_peer;
            if (is_open && call.scope == pair.receive->scope &&
                accepts(call, pair.receive->found_source, pair.send->tag) &&
                !accepts(call, sender.view->members.self, rival.tag))
                return &call;
        }
        return nullptr;
    }

    Pairing& pairing_;
    Playback& playback_;
    const Process& receiver_;
    const std::vector<Entry>& calls_;
    std::map<const Entry*, const Entry*> takers_;  // by the send
    std::map<const Entry*, const Entry*> probes_;
    std::map<std::tuple<const Scope*, const Process*, std::int32_t>, const Entry*> last_wildcard_;
    std::map<const Process*, std::vector<const Entry*>> after_gaps_;
    std::map<std::pair<const Member*, std::int32_t>, std::size_t> cursors_;
};

}  // namespace

bool receives_from_any_rank(const Process& process) {
    return std::ranges::count(process.channels, format::any_peer, &Channel::peer) > 0;
}

std::vector<Race> find_races(const Job& job) {
    if (job.size() > most_played) return {};
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (job.rank(rank) == nullptr) return {};
    }
    Pairing pairing(job, Stretch::opening);
    Playback playback(job, Stretch::opening, Playback::Terms::buffered, pairing);
    std::vector<Race> races;
    for (Rank rank = 0; rank < job.size(); ++rank) RaceSearch(pairing, playback, *job.rank(rank)).run(races);
    return races;
}

}  // namespace rollcall::model
