// Properties of the history and the matcher, on seeded random sequences that outrun the ring.
#include "model/line_up.h"

#include <random>
#include CATCH_HEADER

#include "simulated.h"

namespace rollcall::simulated {
namespace {

using Script = std::vector<Collective>;
using Type = model::Divergence::Type;

// Loops of random bodies, one after another.
Script random_script(std::mt19937& random) {
    constexpr std::array calls{Call::Allreduce, Call::Bcast, Call::Barrier};
    Script script;
    for (std::size_t loops = 1 + random() % 5; loops > 0; --loops) {
        Script body(1 + random() % 12);
        for (Collective& call : body) {
            call = {calls[random() % calls.size()], static_cast<int>(1 + random() % 500), std::int64_t(random() % 3)};
        }
        for (std::size_t turns = 1 + random() % 500; turns > 0; --turns) {
            script.insert(script.end(), body.begin(), body.end());
        }
    }
    return script;
}

model::Run run_of(const std::vector<Script>& scripts, bool finalized) {
    std::vector<std::string> snapshots;
    for (const Script& script : scripts) {
        Rank rank(static_cast<std::int32_t>(snapshots.size()), static_cast<std::int32_t>(scripts.size()));
        for (const Collective& collective : script) rank.make(collective);
        if (finalized) rank.finalize();
        snapshots.push_back(rank.snapshot({.ring_slots = 64}));
    }
    return read_run(host_file(snapshots));
}

const model::Scope& world_of(const model::Run& run) { return run.jobs.front().scopes.front(); }

std::optional<model::Divergence> lined_up(const model::Run& run, model::Trouble trouble) {
    std::optional<model::Divergence> divergence = model::first_divergence(world_of(run));
    model::line_up(world_of(run), *run.jobs.front().paths, trouble, divergence);
    return divergence;
}

// Every call matches any other, and at line 600 the ranks take turns with line 601.
Script sums_with_turns(std::size_t rank, int body, int steps) {
    Script script;
    for (int step = 0; step < steps; ++step) {
        script.push_back({.line = static_cast<std::size_t>(step) % 3 == rank ? 600 : 601});
        for (int line = 1; line <= body; ++line) script.push_back({.line = line});
    }
    return script;
}

template <class Property>
void for_each_seed(Property property) {
    for (unsigned seed = 0; seed < 16; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const Script script = random_script(random);
        property(script, random() % script.size());
    }
}

TEST_CASE("every call can be replayed from a much smaller archive") {
    for_each_seed([](const Script& script, std::size_t /*unused*/) {
        const model::Run run = run_of({script}, true);
        const model::Member& member = world_of(run).members.front();
        const model::Sequence sequence(member);
        Script replayed;
        for (model::Step step; (step = sequence.at(replayed.size() + 1)).exact;) {
            replayed.push_back({step->call, run.jobs.front().site(step->path)->line, step->bytes});
        }
        CHECK((replayed == script));
        CHECK(member.process->history().archive.size() < 250);
    });
}

TEST_CASE("a rank that is only behind has not diverged, unless it has finalized") {
    for_each_seed([](const Script& script, std::size_t place) {
        Script behind = script;
        behind.resize(place);
        CHECK(!model::first_divergence(world_of(run_of({script, behind, script}, false))));
        const model::Run ended = run_of({script, behind, script}, true);
        const auto divergence = model::first_divergence(world_of(ended));
        REQUIRE(divergence);
        CHECK(divergence->type == Type::missing);
        CHECK(divergence->position == place + 1);
    });
}

TEST_CASE("the first changed call is found, whatever follows") {
    for_each_seed([](const Script& script, std::size_t place) {
        Script changed = script;
        const bool other_call = place % 2 == 0;
        if (other_call) changed[place].call = Call::Scan;
        changed[place].bytes += 4;
        changed.back().bytes += 1;
        const model::Run run = run_of({script, changed, script}, true);
        const auto divergence = model::first_divergence(world_of(run));
        REQUIRE(divergence);
        CHECK(divergence->type == (other_call ? Type::calls : Type::arguments));
        CHECK(divergence->position == place + 1);
        CHECK(divergence->parties.back().members.front().rank() == 1);
    });
}

TEST_CASE("an extra call is found by its line, even where it matches the next") {
    for_each_seed([](const Script& script, std::size_t place) {
        // Inside a loop of one call, it could as well be that call written twice.
        if (place + 1 < script.size() && script[place] == script[place + 1]) return;
        Script longer = script;
        longer.insert(longer.begin() + static_cast<std::ptrdiff_t>(place), script[place])->line = 999;
        const model::Run run = run_of({script, longer, script}, true);
        const auto divergence = lined_up(run, model::Trouble::none);
        REQUIRE(divergence);
        const auto& extra = divergence->extra;
        REQUIRE(extra);
        CHECK(extra->position == place + 1);
        CHECK(divergence->parties[extra->party].members.front().rank() == 1);
    });
}

TEST_CASE("a skipped call is found among ranks that take turns at two lines") {
    for (unsigned seed = 0; seed < 32; ++seed) {
        CAPTURE(seed);
        std::mt19937 random(seed);
        const int body = 2 + static_cast<int>(random() % 6);
        const int steps = 10 + static_cast<int>(random() % 3000);
        std::vector scripts{sums_with_turns(0, body, steps), sums_with_turns(1, body, steps),
                            sums_with_turns(2, body, steps)};
        const std::size_t place = (3 + random() % (steps - 5)) * (body + 1) + 1 + random() % body;
        Script& skipping = scripts[random() % 3];
        skipping.erase(skipping.begin() + static_cast<std::ptrdiff_t>(place));
        const auto divergence = lined_up(run_of(scripts, true), model::Trouble::none);
        REQUIRE((divergence && divergence->extra));
        CHECK(divergence->extra->position == place + 1);
        CHECK(divergence->extra->count == 1);
    }
}

TEST_CASE("taking turns is no shift, whatever else has gone wrong") {
    for (int body = 0; body < 4; ++body) {
        for (int steps = 1; steps < 12; ++steps) {
            CAPTURE(body, steps);
            std::vector scripts{sums_with_turns(0, body, steps), sums_with_turns(1, body, steps),
                                sums_with_turns(2, body, steps)};
            for (int rank = 0; rank < 3; ++rank) scripts[rank].push_back({.line = 700 + rank});
            CHECK(!lined_up(run_of(scripts, false), model::Trouble::deadlock));
        }
    }
}

TEST_CASE("calls that match from different lines have not diverged") {
    for_each_seed([](const Script& script, std::size_t /*unused*/) {
        Script elsewhere = script;
        for (Collective& collective : elsewhere) collective.line += 500;
        CHECK(!model::first_divergence(world_of(run_of({script, elsewhere}, true))));
    });
}

}  // namespace
}  // namespace rollcall::simulated
