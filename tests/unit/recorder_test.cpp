// The recorder's tables, against the standard containers and under threads.
#include <map>
#include <random>
#include <set>
#include <thread>
#include CATCH_HEADER

#include "model/rank_set.h"
#include "recorder/call_guard.h"

namespace rollcall {
namespace {

TEST_CASE("a word map behaves as a map through random inserts and erases") {
    std::mt19937 random(1);
    WordMap<int> table(64);
    std::map<std::uint64_t, int> model;
    for (int step = 0; step < 20'000; ++step) {
        const std::uint64_t key = 1 + random() % 150;
        int* found = table.find(key);
        REQUIRE((found != nullptr ? *found : -1) == (model.contains(key) ? model[key] : -1));
        if (model.erase(key) > 0) {
            table.erase(found);
        } else {
            const bool has_room = model.size() < 64;
            REQUIRE((table.insert(key, step) != nullptr) == has_room);
            if (has_room) model[key] = step;
        }
    }
}

TEST_CASE("a rank set holds what was added, in any order, as the fewest spans") {
    std::mt19937 random(1);
    model::RankSet ranks;
    std::set<model::Rank> added;
    for (int step = 0; step < 300; ++step) {
        ranks.add(*added.insert(static_cast<model::Rank>(random() % 100)).first);
        std::size_t spans = 0;
        for (model::Rank rank = 0; rank < 100; ++rank) {
            REQUIRE(ranks.contains(rank) == added.contains(rank));
            spans += added.contains(rank) && !added.contains(rank - 1) ? 1 : 0;
        }
        REQUIRE(ranks.spans().size() == spans);
    }
}

TEST_CASE("no call is lost when threads join one that had the lock to itself") {
    constexpr std::size_t budget = 2 << 20U;
    constexpr int calls = 20'000;
    std::vector<std::uint64_t> memory(log_size(budget) / 8);
    Recorder recorder(std::as_writable_bytes(std::span(memory)), budget);
    format::Scope* scope = recorder.hold()->scopes.open(format::ScopeKind::world, 1, {}, {});
    const auto work = [&] {
        format::Thread* thread = recorder.hold()->threads.add(1);
        for (int call = 0; call < calls; ++call) {
            CallGuard guard(recorder, *thread, ROLLCALL_CALLER, Call::Barrier, format::PathIndex::unknown, 0);
            const Held held = recorder.hold();
            guard.enter(held, *scope);
            guard.leave(true);
        }
    };
    {
        const std::jthread second(work);
        const std::jthread third(work);
        work();
    }
    CHECK(recorder.header().calls == 3 * calls);
    CHECK(scope->digest.count == 3 * calls);
    CHECK(scope->check == scope->expected_check());
}

}  // namespace
}  // namespace rollcall
