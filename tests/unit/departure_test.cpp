// Who is blamed when every rank dies at once, in an order that no real job can be made to repeat.
#include <csignal>
#include CATCH_HEADER

#include "rules/analyse.h"
#include "simulated.h"

namespace rollcall::simulated {
namespace {

// Ranks 0 and 2 wait for rank 1, which is the last whose death is seen.
model::Finding after_all_got(int signal) {
    std::vector<std::string> snapshots;
    for (std::int32_t number = 0; number < 3; ++number) {
        Rank rank(number, 3);
        if (number != 1) rank.enter({});
        format::Observation& seen = rank.header().observed;
        seen.state = format::Observation::State::dead;
        seen.signal = signal;
        seen.death_order = number == 1 ? 2 : 1;
        snapshots.push_back(rank.snapshot());
    }
    return rules::analyse(read_run(host_file(snapshots)), {}).findings.at(0);
}

TEST_CASE("the killed rank that the others waited for is named, though its death was seen last") {
    const model::Finding finding = after_all_got(SIGKILL);
    CHECK(finding.kind == model::Kind::rank_died);
    CHECK(finding.summary.starts_with("rank 1 was killed"));
}

TEST_CASE("no rank is blamed when all were asked to end") {
    CHECK(after_all_got(SIGTERM).kind == model::Kind::ended_from_outside);
}

}  // namespace
}  // namespace rollcall::simulated
