// The log reader on truncated, corrupt and newer files.
#include <random>
#include CATCH_HEADER

#include "render/text.h"
#include "rules/analyse.h"
#include "simulated.h"

namespace rollcall::simulated {
namespace {

constexpr std::size_t first_header = sizeof(format::SnapshotPrefix);

// Three ranks, the last of which is stuck in another call.
std::string faulty_file() {
    std::vector<std::string> snapshots;
    for (std::int32_t number = 0; number < 3; ++number) {
        Rank rank(number, 3);
        for (int step = 0; step < 12; ++step) rank.make({Call::Bcast, 1 + step % 2});
        rank.enter({number == 2 ? Call::Barrier : Call::Allreduce, 3});
        rank.stall();
        snapshots.push_back(rank.snapshot());
    }
    return host_file(snapshots);
}

std::string report_of(const std::string& file) { return render::text(rules::analyse(read_run(file))); }
bool says(const std::string& report, std::string_view part) { return report.find(part) != std::string::npos; }

template <class Field>
void overwrite(std::string& file, std::size_t offset, Field value) {
    std::memcpy(&file[offset], &value, sizeof(value));
}

TEST_CASE("a whole file gives the fault and no complaint") {
    const std::string report = report_of(faulty_file());
    CHECK(says(report, "rank 2 called MPI_Barrier"));
    CHECK(!says(report, "incomplete-log"));
}

TEST_CASE("a file that is cut anywhere says so, and keeps the ranks before the cut") {
    const std::string file = faulty_file();
    const std::size_t each = (file.size() - first_header) / 3;
    for (std::size_t length = 0; length < file.size(); length += 13) {
        CAPTURE(length);
        const model::Run run = read_run(file.substr(0, length));
        REQUIRE(run.damage == std::vector<std::string>{"it is cut short"});
        if (length >= first_header + each) REQUIRE(run.jobs.front().processes.size() >= (length - first_header) / each);
        REQUIRE(says(render::text(rules::analyse(run)), "incomplete-log"));
    }
}

TEST_CASE("a flipped bit in a process's log is either reported or changes nothing") {
    const std::string file = faulty_file();
    const std::string whole = report_of(file);
    std::mt19937 random(1);
    for (int trial = 0; trial < 500; ++trial) {
        std::string damaged = file;
        const std::size_t place = first_header + random() % (file.size() - first_header);
        damaged[place] = static_cast<char>(damaged[place] ^ 1U << random() % 8);
        const std::string report = report_of(damaged);
        CAPTURE(place, report);
        REQUIRE((report == whole || says(report, "incomplete-log")));
    }
}

TEST_CASE("nonsense behind valid checksums still gives a report") {
    const std::string file = faulty_file();
    std::mt19937 random(2);
    for (int trial = 0; trial < 500; ++trial) {
        std::string damaged = file;
        for (int change = 0; change < 40; ++change) {
            damaged[first_header + random() % (file.size() - first_header)] = static_cast<char>(random());
        }
        reseal(damaged);
        const std::string report = report_of(damaged);
        REQUIRE((says(report, "rollcall: ") || says(report, "Roll call")));
    }
}

TEST_CASE("a size that the file cannot hold is refused") {
    for (std::size_t section = 0; section <= format::late_stacks; ++section) {
        std::string file = faulty_file();
        const std::size_t extent = first_header + offsetof(format::Header, sections) + section * sizeof(format::Extent);
        overwrite(file, extent + offsetof(format::Extent, capacity), UINT32_MAX);
        reseal(file);
        CHECK(read_run(file).damage == std::vector<std::string>{"it is damaged"});
    }
}

TEST_CASE("a newer format asks for a newer rollcall") {
    std::string file = faulty_file();
    overwrite(file, offsetof(format::SnapshotPrefix, version), format::version + 1);
    CHECK(says(report_of(file), "use a newer rollcall"));
}

}  // namespace
}  // namespace rollcall::simulated
