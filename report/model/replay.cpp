// Pairs sends with receives, then moves each rank on as far as the others let it.
#include "model/replay.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/waits.h"

namespace rollcall::model {
namespace {

// Every rank's history is read.
constexpr Rank most_replayed = 128;

// A call, by its place in a rank's ring.
struct Event {
    Rank rank;
    std::size_t place;
};

struct End {
    Event event;
    std::int32_t tag;
};

// The messages from one rank to another on one communicator.
struct Stream {
    std::vector<End> sends;
    std::vector<End> receives;
};

// What a call cannot return without: that other ranks have entered these calls.
struct Awaited {
    std::vector<Event> partners;
    const std::vector<Event>* everyone = nullptr;  // shared by the members of a collective
};

// What the rank did next may have depended on which message came first.
bool leaves_a_choice(const Entry& call) {
    return is_poll(call.call) || info(call.call).shape == Shape::wait_any ||
           (info(call.call).has(Arg::source) && call.source == format::any_peer);
}

class Replay {
  public:
    Replay(const Job& job, const Messages& messages) : job_(job), messages_(messages), next_(job.size()) {}

    // False if the order of the calls, or of their messages, is not known.
    bool read(const Process& process) {
        const std::vector<Entry>& ring = process.history().ring;
        needs_.emplace_back(ring.size());
        for (std::size_t place = 0; place < ring.size(); ++place) {
            const Entry& call = ring[place];
            if (is_above_mpi(call.call)) continue;
            if (call.thread != ring.front().thread || info(call.call).shape == Shape::start) return false;
            if (leaves_a_choice(call)) next_[process.rank] = ring.size();
            const Scope* scope = job_.scope(process, call.scope);
            if (scope != nullptr && call.result == Result::succeeded && !scope->by_hdf5() &&
                messages_.all_counted(*scope))
                add({process.rank, place}, call, *scope, process.scope(call.scope)->members);
        }
        return process.history().intact;
    }

    std::vector<HeldUp> run() {
        for (const auto& [key, stream] : streams_) {
            const auto [scope, sender, receiver] = key;
            if (messages_.unread(*scope, receiver).empty()) pair_up(stream);
        }
        for (bool moved = true; std::exchange(moved, false);) {
            for (Rank rank = 0; rank < job_.size(); ++rank) {
                for (; next_[rank] < needs_[rank].size() && !holder_of(rank); moved = true) ++next_[rank];
            }
        }
        return cycle();
    }

  private:
    [[nodiscard]] const Entry& record(Event event) const { return job_.rank(event.rank)->history().ring[event.place]; }

    void add(Event event, const Entry& call, const Scope& scope, const Members& members) {
        const CallInfo& kind = info(call.call);
        if (call.position != 0) {
            const bool has_data = call.call == Call::Barrier || call.bytes > 0;
            if (!needs_every_rank(call.call) || makes_request(call.call) || !has_data || members.second_group != 0)
                return;
            std::vector<Event>& everyone = collectives_[{&scope, call.position}];
            everyone.push_back(event);
            needs_[event.rank][event.place].everyone = &everyone;
        } else if (kind.shape == Shape::message || kind.shape == Shape::buffered) {
            if (kind.has(Arg::new_persistent_request)) return;
            if (kind.has(Arg::destination) && call.peer >= 0)
                streams_[{&scope, members.self, call.peer}].sends.push_back({event, call.tag});
            if (kind.has(Arg::source) && call.source >= 0)
                streams_[{&scope, call.source, members.self}].receives.push_back({event, call.receive_tag});
        }
    }

    // From the end, since every message was received and a ring may have lost the beginning.
    void pair_up(const Stream& stream) {
        const auto any_tags = std::ranges::count(stream.receives, format::any_tag, &End::tag);
        if (any_tags != 0 && any_tags != std::ssize(stream.receives)) return;
        std::map<std::int32_t, std::vector<Event>> sends;
        for (const End& send : stream.sends) sends[any_tags != 0 ? format::any_tag : send.tag].push_back(send.event);
        for (const End& receive : stream.receives | std::views::reverse) {
            std::vector<Event>& candidates = sends[receive.tag];
            if (candidates.empty()) continue;
            wait_for(candidates.back(), receive.event);
            wait_for(receive.event, candidates.back());
            candidates.pop_back();
        }
    }

    void wait_for(Event waiter, Event awaited) {
        const Call call = record(waiter).call;
        if (!makes_request(call) && info(call).shape != Shape::buffered)
            needs_[waiter.rank][waiter.place].partners.push_back(awaited);
    }

    // A rank that has yet to enter a call without which this rank's next cannot return.
    [[nodiscard]] std::optional<Rank> holder_of(Rank rank) const {
        if (next_[rank] == needs_[rank].size()) return std::nullopt;
        const Awaited& awaited = needs_[rank][next_[rank]];
        for (const Event event : awaited.everyone != nullptr ? *awaited.everyone : awaited.partners) {
            if (next_[event.rank] < event.place) return event.rank;
        }
        return std::nullopt;
    }

    [[nodiscard]] std::vector<HeldUp> cycle() const {
        Rank rank = 0;
        while (rank < job_.size() && !holder_of(rank)) ++rank;
        std::vector<HeldUp> chain;
        while (rank < job_.size()) {
            const auto again = std::ranges::find(chain, job_.rank(rank), &HeldUp::process);
            if (again != chain.end()) return {again, chain.end()};
            chain.push_back({job_.rank(rank), &record({rank, next_[rank]}), holder_of(rank).value_or(job_.size())});
            rank = chain.back().by;
        }
        return {};
    }

    const Job& job_;
    const Messages& messages_;
    std::map<std::tuple<const Scope*, std::int32_t, std::int32_t>, Stream> streams_;
    std::map<std::pair<const Scope*, std::uint64_t>, std::vector<Event>> collectives_;
    std::vector<std::vector<Awaited>> needs_;  // by rank and place
    std::vector<std::size_t> next_;            // each rank has entered the call at this place
};

}  // namespace

std::vector<HeldUp> deadlock_without_buffering(const Job& job, const Messages& messages) {
    if (job.size() > most_replayed) return {};
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (job.rank(rank) == nullptr || !job.rank(rank)->done_with_mpi()) return {};
    }
    Replay replay(job, messages);
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (!replay.read(*job.rank(rank))) return {};
    }
    return replay.run();
}

}  // namespace rollcall::model
