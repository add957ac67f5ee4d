// Which receive took which send. Messages of one sender, communicator and tag keep their order, so they pair by count.
#pragma once

#include <map>

#include "model/messages.h"

namespace rollcall::model {

// A process's first calls, counted from the start, or its last, counted back from its channels' totals.
enum class Stretch : std::uint8_t { opening, latest };

inline const std::vector<Entry>& calls_in(const Process& process, Stretch stretch) {
    return stretch == Stretch::opening ? process.history().opening : process.history().ring;
}

// The receive may be a probe, which leaves the message where it is.
struct Paired {
    const Scope* scope;
    const Process* sender;
    const Entry* send;
    const Process* receiver;
    const Entry* receive;
};

// Whether the receive or probe may be given the message that the scope's member at `source` sent with this tag.
inline bool accepts(const Entry& receive, std::int32_t source, std::int32_t tag) {
    return (receive.source == source || receive.source == format::any_peer) && tags_match(receive.receive_tag, tag);
}

// It is not in the middle of logging a call, so its counts and its ring agree.
bool is_at_rest(const Process& process);

// Reads a history only when it is asked about that process, or one that it sent to. What is in doubt is not paired.
class Pairing {
  public:
    // A rank that was killed is nearly always at rest, but an error that rests on that needs other evidence too.
    enum class Killed : std::uint8_t { doubted, trusted };

    Pairing(const Job& job, Stretch stretch, Killed killed = Killed::doubted)
        : job_(job), stretch_(stretch), killed_(killed) {}

    // In the order of the receives.
    std::vector<Paired> of(const Process& receiver);
    // The latest of them that came from one sender, without reading any other's history.
    std::vector<Paired> latest_between(const Process& sender, const Process& receiver) {
        return is_ordered(receiver) ? from_end(receiver, &sender) : std::vector<Paired>();
    }
    // What a member sent to the position `to`, in order, as far as it is known to have gone out.
    std::span<const Entry* const> sends(const Member& sender, std::int32_t to);
    // Whether the order of its calls is known.
    bool is_ordered(const Process& process) { return index_of(process).is_ordered; }

  private:
    using Streams = std::map<std::pair<format::ScopeNumber, std::int32_t>, std::vector<const Entry*>>;
    struct Index {
        bool is_ordered = false;
        Streams sends;
    };

    const Index& index_of(const Process& process);
    std::vector<Paired> from_start(const Process& receiver);
    std::vector<Paired> from_end(const Process& receiver, const Process* only_sender = nullptr);
    void pair_from_end(const Member& receiver, std::int32_t source, const std::vector<const Entry*>& receives,
                       std::vector<Paired>& pairs);

    const Job& job_;
    Stretch stretch_;
    Killed killed_;
    std::map<const Process*, Index> indexes_;
};

}  // namespace rollcall::model
