// The wait-for graph: what each thread inside a call needs of other ranks, and which ranks can never go on.
//
// The proof does not depend on when each log was copied. If every rank in a set is at a call that cannot return
// until another in the set gets past its own, then none can be the first.
#pragma once

#include <deque>

#include "model/messages.h"

namespace rollcall::model {

// The result depends on every rank, so no MPI can return early.
bool needs_every_rank(Call call);

// Ranks that something is awaited from. One set serves every rank that waits in the same collective.
struct Providers {
    std::vector<Rank> ranks;
    RankSet set;
};

struct Need {
    enum class What : std::uint8_t { collective, close, message, receive, lock };
    enum class Strength : std::uint8_t {
        every,    // the call cannot return before every provider acts
        one,      // ... before one of them does
        perhaps,  // MPI may let it return anyway, as with a buffered send
        met,      // the providers have done their part, but may still have to make progress
    };

    What what;
    Strength strength;
    const Providers* from;
    const Scope* scope;
    Call call;  // that made the request, or the call itself
    PathId path;
    std::int32_t peer = format::no_peer;
    std::int32_t tag = 0;
};

struct Wait {
    const Process* process;
    const Activity* activity;
    std::vector<Need> needs = {};
    bool any_of = false;  // one need is enough
    bool open = false;    // it may also be waiting for something that the logs do not show
};

class Waits {
  public:
    Waits(const Job& job, const Messages& messages);
    Waits(const Waits&) = delete;

    [[nodiscard]] std::span<const Wait> of(Rank rank) const;
    // It is blocked, and nothing can ever release it.
    [[nodiscard]] bool deadlocked(Rank rank) const;
    // Deadlocked, or done with MPI.
    [[nodiscard]] bool never_acts(Rank rank) const { return rank >= 0 && rank < std::ssize(stuck_) && stuck_[rank]; }

    std::vector<Wait> all;  // by rank

  private:
    void find_deadlock();

    const Job& job_;
    std::deque<Providers> providers_;
    std::vector<bool> stuck_;
};

// Fills in a wait's needs.
class NeedFinder {
  public:
    NeedFinder(const Job& job, const Messages& messages, std::deque<Providers>& providers)
        : job_(job), messages_(messages), providers_(providers) {}

    void find(Wait& wait);

  private:
    void add_requests(Wait& wait);
    void add_collective(Wait& wait, Need need, std::uint64_t position, std::uint64_t starts);
    void add_send(Wait& wait, Need need);
    void add_receive(Wait& wait, Need need, std::uint64_t wanted);
    void add_lock(Wait& wait, Need need);
    const Providers* make(std::vector<Rank> ranks);
    template <class Make>
    const Providers* shared(const Scope& scope, std::uint64_t key, std::uint64_t second_key, Make make_ranks);

    const Job& job_;
    const Messages& messages_;
    std::deque<Providers>& providers_;
    std::map<std::tuple<const Scope*, std::uint64_t, std::uint64_t>, const Providers*> shared_;
    std::map<const Scope*, std::multimap<std::int32_t, std::pair<Rank, const Handle*>>> locks_;
};

}  // namespace rollcall::model
