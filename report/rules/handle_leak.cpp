// A datatype, operation or group that is left for MPI_Finalize does no harm, unless its line keeps making more.
#include <algorithm>

#include "rules/rules.h"
#include "wording/mistakes.h"

namespace rollcall::rules {
namespace {

bool keeps_growing(const Job& job, const Process& process, const HandleTally& tally) {
    constexpr std::uint64_t many = 100;
    // Setting up may take a few types for each rank, and then stop. A full table stops the count from rising.
    const std::uint64_t more_than_set_up = std::min<std::uint64_t>(1000 + 4 * job.size(), format::Tally::most_alive);
    const bool went_on = 2 * tally.last_rise >= process.calls || tally.alive >= more_than_set_up;
    return tally.call != Call::none && tally.alive >= many && tally.rises >= many && went_on;
}

// One for each line, the largest first.
std::vector<HandleTally> tallies_by_line(const Job& job, const Process& process) {
    std::vector<HandleTally> lines;
    for (const HandleTally& tally : process.tallies) {
        const auto line = std::ranges::find_if(lines, [&](const HandleTally& other) {
            return other.call == tally.call && job.paths->same_line(other.path, tally.path);
        });
        if (line == lines.end()) {
            lines.push_back(tally);
            continue;
        }
        line->alive += tally.alive;
        line->rises += tally.rises;
        line->last_rise = std::max(line->last_rise, tally.last_rise);
    }
    std::ranges::stable_sort(lines, std::greater(), &HandleTally::alive);
    return lines;
}

// The lines that leak in one way.
class HandleLeaks {
  public:
    explicit HandleLeaks(bool growing) { leak_.growing = growing; }

    void add(const Job& job, const Process& process, const std::vector<HandleTally>& lines) {
        constexpr std::size_t most_rows = 5;
        std::uint64_t total = 0;
        std::size_t rows = 0;
        for (const HandleTally& line : lines) {
            if (keeps_growing(job, process, line) != leak_.growing) continue;
            total += line.alive;
            leak_.makers.insert(line.call);
            if (++rows <= most_rows) groups_.add(process.rank, row::never_freed(job, line));
        }
        leak_.count = std::max(leak_.count, total);
    }

    void report(Findings& findings) const {
        if (groups_.empty()) return;
        Finding finding{.kind = Kind::handle_leak,
                        .severity = leak_.growing ? Severity::warning : Severity::note,
                        .facts = leak_,
                        .groups = groups_.finish()};
        finding.culprit = finding.groups.front().site;
        findings.push_back(std::move(finding));
    }

  private:
    facts::HandleLeak leak_;
    Groups groups_;
};

}  // namespace

Findings handle_leaks(const Evidence& evidence, const Symptoms&) {
    std::array both{HandleLeaks(true), HandleLeaks(false)};
    for (const Process& process : evidence.job.processes) {
        if (!process.committed_to_finalize() || process.tallies.empty()) continue;
        const std::vector<HandleTally> lines = tallies_by_line(evidence.job, process);
        for (HandleLeaks& leaks : both) leaks.add(evidence.job, process, lines);
    }
    Findings findings;
    for (const HandleLeaks& leaks : both) leaks.report(findings);
    return findings;
}

}  // namespace rollcall::rules
