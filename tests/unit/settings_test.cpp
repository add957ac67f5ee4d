// Durations, as people type them.
#include "watch/settings.h"

#include CATCH_HEADER

TEST_CASE("a duration may have several units, or be written as for Slurm") {
    using namespace std::chrono_literals;
    using rollcall::watch::parse_duration;
    for (const char* text : {"5400", "90m", "1.5h", "1h30m", "1 hr 30 min", "1:30:00", "90:00", "0-1:30", "0-01:30:00"})
        CHECK(parse_duration(text) == 90min);
    CHECK(parse_duration("2-12") == 60h);
    CHECK(parse_duration("1s500ms") == 1500ms);
    for (const char* text : {"", "1h30", "1:", ":30", "1:2:3:4", "1:2-3", "1h-30m", "-5", "0:00", "nan", "400d", "1x"})
        CHECK_THROWS_AS(parse_duration(text), std::invalid_argument);
}
