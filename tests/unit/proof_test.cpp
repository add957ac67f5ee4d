// The deadlock proof against messages in flight, wildcards, and snapshots of different moments.
#include <random>
#include CATCH_HEADER

#include "model/waits.h"
#include "simulated.h"

namespace rollcall::simulated {
namespace {

constexpr std::int32_t size = 4;

// Enters a receive, which the caller ends or leaves hanging.
void enter_receive(Rank& rank, std::int32_t source, std::int32_t tag) {
    rank.begin(Call::Recv, 2);
    rank.inside->record.scope = rank.world->number;
    rank.inside->record.set_receive(source, tag);
    rank.inside->enter(rank.recorder->hold());
}

// An execution that ran to its end, as each rank's snapshots inside each of its waits.
class Execution {
  public:
    explicit Execution(std::mt19937& random) : random_(random) {
        for (std::int32_t rank = 0; rank < size; ++rank) ranks.emplace_back(rank, size);
        for (int step = 0; step < 30; ++step) random() % 6 == 0 ? barrier() : message();
        barrier();
    }

    std::deque<Rank> ranks;
    std::array<std::vector<std::string>, size> moments;

  private:
    void wait(std::int32_t rank) {
        ranks[rank].stall();
        moments[rank].push_back(ranks[rank].snapshot());
        ranks[rank].leave();
    }
    void barrier() {
        for (std::int32_t rank = 0; rank < size; ++rank) {
            ranks[rank].enter({Call::Barrier, 1, 0});
            wait(rank);
        }
    }
    void message() {
        const auto from = static_cast<std::int32_t>(random_() % size);
        const auto to = static_cast<std::int32_t>((from + 1 + random_() % (size - 1)) % size);
        const auto tag = static_cast<std::int32_t>(random_() % 3);
        ++ranks[from].recorder->hold()->scopes.channel(*ranks[from].world, to, tag).sent;
        enter_receive(ranks[to], random_() % 4 == 0 ? format::any_peer : from,
                      random_() % 4 == 0 ? format::any_tag : tag);
        wait(to);
        ++ranks[to].recorder->hold()->scopes.channel(*ranks[to].world, from, tag).received;
    }

    std::mt19937& random_;
};

int deadlocked_ranks(const std::vector<std::string>& snapshots) {
    const model::Run run = read_run(host_file(snapshots));
    const model::Messages messages(run.jobs.front());
    const model::Waits waits(run.jobs.front(), messages);
    int count = 0;
    for (std::int32_t rank = 0; rank < size; ++rank) count += waits.deadlocked(rank) ? 1 : 0;
    return count;
}

TEST_CASE("no mix of moments from a run that finished proves a deadlock") {
    for (unsigned seed = 0; seed < 10; ++seed) {
        std::mt19937 random(seed);
        const Execution execution(random);
        for (int mixture = 0; mixture < 100; ++mixture) {
            std::vector<std::string> snapshots;
            for (const auto& own : execution.moments) snapshots.push_back(own[random() % own.size()]);
            CAPTURE(seed, mixture);
            REQUIRE(deadlocked_ranks(snapshots) == 0);
        }
    }
}

TEST_CASE("a cycle of receives is proved after any history, and only the ranks in it are stuck") {
    for (unsigned seed = 0; seed < 10; ++seed) {
        std::mt19937 random(seed);
        Execution execution(random);
        const auto length = static_cast<std::int32_t>(2 + seed % (size - 1));
        std::vector<std::string> snapshots;
        for (std::int32_t rank = 0; rank < size; ++rank) {
            if (rank < length) enter_receive(execution.ranks[rank], (rank + 1) % length, 0);
            execution.ranks[rank].stall();
            snapshots.push_back(execution.ranks[rank].snapshot());
        }
        CAPTURE(seed);
        CHECK(deadlocked_ranks(snapshots) == length);
    }
}

}  // namespace
}  // namespace rollcall::simulated
