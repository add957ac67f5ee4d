// Works out what each call waits for, and moves the ranks on.
#include "model/playback.h"

#include <algorithm>
#include <utility>

#include "model/waits.h"

namespace rollcall::model {
namespace {

// What the rank did next may have depended on which message came first.
bool leaves_a_choice(const Entry& call) {
    return is_poll(call.call) || call.shape() == Shape::wait_any || call.source == format::any_peer;
}

}  // namespace

Playback::Playback(const Job& job, Stretch stretch, Terms terms, Pairing& pairing)
    : job_(job), terms_(terms), ranks_(job.size()) {
    for (Rank rank = 0; rank < job.size(); ++rank) {
        const Process& process = *job.rank(rank);
        ranks_[rank].calls = &calls_in(process, stretch);
        if (pairing.is_ordered(process)) {
            read(process, stretch);
            ranks_[rank].pairs = pairing.of(process);
        } else if (terms == Terms::unbuffered) {
            ranks_[rank].free_from = 0;
        }
    }
    for (const Player& player : ranks_) {
        for (const Paired& pair : player.pairs) add_pair(pair);
    }
}

void Playback::read(const Process& process, Stretch stretch) {
    Player& player = ranks_[process.rank];
    const std::vector<Entry>& calls = *player.calls;
    player.needs.resize(calls.size());
    for (std::size_t place = 0; place < calls.size(); ++place) {
        if (calls[place].ends_request > 0 && calls[place].ends_request <= place)
            player.waits[calls[place].ends_request - 1] = place;
        // The ring does not start where the rank did, so there one choice casts doubt on all of it.
        if (terms_ == Terms::unbuffered && leaves_a_choice(calls[place]))
            player.free_from = std::min(player.free_from, stretch == Stretch::opening ? place : 0);
    }
    for (std::size_t place = 0; place < calls.size(); ++place) {
        const Entry& call = calls[place];
        if (is_above_mpi(call.call) || call.by_hdf5) continue;
        if (call.position != 0) add_collective(process, {process.rank, place});
        Awaited* needs = call.source != format::no_peer ? needs_of({process.rank, place}) : nullptr;
        if (needs != nullptr && terms_ == Terms::buffered) needs->is_unpaired = true;
    }
}

std::optional<Playback::Event> Playback::end_of(Event begun) const {
    if (!makes_request(call(begun).call)) return begun;
    const std::map<std::size_t, std::size_t>& waits = ranks_[begun.rank].waits;
    const auto wait = waits.find(begun.place);
    return wait != waits.end() ? std::optional(Event{begun.rank, wait->second}) : std::nullopt;
}

Playback::Awaited* Playback::needs_of(Event begun) {
    const std::optional<Event> end = end_of(begun);
    return end ? &ranks_[end->rank].needs[end->place] : nullptr;
}

void Playback::add_collective(const Process& process, Event event) {
    const Entry& entry = call(event);
    const Scope* scope = job_.scope(process, entry.scope);
    if (scope == nullptr) return;
    const bool has_data = blocking_form(entry.call) == Call::Barrier || entry.bytes > 0;
    const bool surely_waits = needs_every_rank(entry.call) && has_data && entry.result == Result::succeeded &&
                              scope->any().members.second_group == 0 &&
                              !info(entry.call).has(Arg::new_persistent_request);
    if (terms_ == Terms::unbuffered && !surely_waits) return;
    std::vector<Event>& everyone = collectives_[{scope, entry.position}];
    everyone.push_back(event);
    if (Awaited* needs = needs_of(event)) {
        needs->everyone = &everyone;
        needs->members = scope->size();
    }
}

void Playback::add_pair(const Paired& pair) {
    const Event send = event_of(*pair.sender, *pair.send);
    const Event receive = event_of(*pair.receiver, *pair.receive);
    if (Awaited* needs = needs_of(receive)) {
        needs->partners.push_back(send);
        needs->is_unpaired = false;
    }
    const bool waits =
        terms_ == Terms::unbuffered ? pair.send->shape() != Shape::buffered : is_synchronous(pair.send->call);
    Awaited* needs = waits && pair.receive->shape() != Shape::probe ? needs_of(send) : nullptr;
    if (needs != nullptr) needs->partners.push_back(receive);
}

void Playback::rewind() {
    for (Player& player : ranks_) player.next = 0;
}

void Playback::play(std::optional<Event> limit) {
    for (bool moved = true; std::exchange(moved, false);) {
        for (Rank rank = 0; rank < std::ssize(ranks_); ++rank) {
            Player& player = ranks_[rank];
            const std::size_t end = limit && limit->rank == rank ? limit->place : player.needs.size();
            for (; player.next < end && !holder_of(rank); moved = true) ++player.next;
            if (player.next >= player.free_from) player.next = player.calls->size();
        }
    }
}

std::optional<Rank> Playback::holder_of(Rank rank) const {
    const Player& player = ranks_[rank];
    if (player.next >= player.needs.size() || player.next >= player.free_from) return std::nullopt;
    const Awaited& awaited = player.needs[player.next];
    const bool lacks_member = awaited.everyone != nullptr && std::ssize(*awaited.everyone) < awaited.members;
    if (terms_ == Terms::buffered && (awaited.is_unpaired || lacks_member)) return rank;
    for (const Event event : awaited.everyone != nullptr ? *awaited.everyone : awaited.partners) {
        if (!has_entered(event)) return event.rank;
    }
    return std::nullopt;
}

}  // namespace rollcall::model
