// Who is blamed when ranks die or never come, at moments that no real job can be made to repeat.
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

TEST_CASE("the rank that never came is named, though MPI_Init was last seen blocked in the kernel") {
    Rank rank(0, 2);
    rank.header().stage = format::Stage::starting;
    rank.header().observed.timeout_ms = 1000;
    rank.begin(Call::Init, 1);
    rank.inside->enter(rank.recorder->hold());
    rank.stall();
    rank.thread->activity.assign("blocked in the kernel");
    const model::Report report = rules::analyse(read_run(host_file({rank.snapshot()})), {});
    CHECK(report.findings.at(0).summary.find("MPI_Init for rank 1") != std::string::npos);
}

}  // namespace
}  // namespace rollcall::simulated
