// Plays a stretch of every rank's calls again, each as far as the others let it.
#pragma once

#include "model/pairing.h"

namespace rollcall::model {

// Every rank's history is read.
inline constexpr Rank most_played = 128;

class Playback {
  public:
    enum class Terms : std::uint8_t {
        // MPI buffers no send. Whatever is in doubt goes ahead, so ranks that are held up surely would be.
        unbuffered,
        // MPI buffers every send that it may. Whatever is in doubt waits, so a call that is reached surely could be.
        buffered,
    };

    // A call, by its place in a rank's stretch.
    struct Event {
        Rank rank;
        std::size_t place;
    };

    // Every rank must have a log.
    Playback(const Job& job, Stretch stretch, Terms terms, Pairing& pairing);

    [[nodiscard]] const std::vector<Paired>& pairs_of(Rank receiver) const { return ranks_[receiver].pairs; }
    [[nodiscard]] const Entry& call(Event event) const { return (*ranks_[event.rank].calls)[event.place]; }
    [[nodiscard]] Event event_of(const Process& process, const Entry& call) const {
        return {process.rank, static_cast<std::size_t>(&call - ranks_[process.rank].calls->data())};
    }
    // The call itself, or the wait for its request. Nothing if the stretch has none.
    [[nodiscard]] std::optional<Event> end_of(Event begun) const;

    void rewind();
    // With `limit`, its rank enters that call and does not return from it.
    void play(std::optional<Event> limit = std::nullopt);

    [[nodiscard]] bool has_entered(Event event) const { return ranks_[event.rank].next >= event.place; }
    [[nodiscard]] Event position(Rank rank) const { return {rank, ranks_[rank].next}; }
    // A rank that has yet to enter a call without which this rank's present one cannot return.
    [[nodiscard]] std::optional<Rank> holder_of(Rank rank) const;

  private:
    // What a call cannot return without: that other ranks have entered these calls.
    struct Awaited {
        std::vector<Event> partners;
        const std::vector<Event>* everyone = nullptr;  // shared by the members of a collective
        std::int32_t members = 0;                      // how many that should be
        bool is_unpaired = false;                      // it took a message that is not known
    };
    struct Player {
        const std::vector<Entry>* calls = nullptr;
        std::vector<Paired> pairs;
        std::vector<Awaited> needs;
        std::map<std::size_t, std::size_t> waits;  // by the place of the call that made the request
        std::size_t free_from = SIZE_MAX;          // from here on it holds nobody up
        std::size_t next = 0;                      // it has entered the call at this place
    };

    void read(const Process& process, Stretch stretch);
    void add_collective(const Process& process, Event event);
    void add_pair(const Paired& pair);
    Awaited* needs_of(Event begun);

    const Job& job_;
    Terms terms_;
    std::vector<Player> ranks_;
    std::map<std::pair<const Scope*, std::uint64_t>, std::vector<Event>> collectives_;
};

// A send that ends only once its receive is posted, whatever MPI could buffer.
inline bool is_synchronous(Call call) { return is_one_of(call, {Call::Ssend, Call::Issend, Call::Ssend_init}); }

}  // namespace rollcall::model
