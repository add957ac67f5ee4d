// Nothing hangs, but some ranks keep the others waiting. Also the report's account of the time spent in waits.
#include <algorithm>
#include <cmath>
#include <ranges>

#include "model/lateness.h"
#include "model/sequence.h"
#include "rules/rules.h"

namespace rollcall::rules {
namespace {

// The waits of some ranks at one line.
struct WaitsAtLine {
    TimedWait example;
    RankSet ranks = {};
    double microseconds = 0;  // of them all

    [[nodiscard]] double share_of(std::uint64_t span) const {
        return microseconds / static_cast<double>(ranks.size()) / static_cast<double>(span);
    }
};

// The costliest first.
std::vector<WaitsAtLine> sum_by_line(const Job& job, const std::vector<TimedWait>& waits) {
    std::map<std::pair<Call, std::uint64_t>, WaitsAtLine> lines;
    for (const TimedWait& wait : waits) {
        const auto key = std::pair(wait.time->call, job.paths->route(wait.time->path));
        WaitsAtLine& line = lines.try_emplace(key, WaitsAtLine{wait}).first->second;
        line.ranks.add(wait.process->rank);
        line.microseconds += static_cast<double>(wait.time->microseconds);
    }
    std::vector<WaitsAtLine> sorted;
    sorted.reserve(lines.size());
    for (const auto& [key, line] : lines) sorted.push_back(line);
    std::ranges::stable_sort(sorted, std::greater(), &WaitsAtLine::microseconds);
    return sorted;
}

struct Arrival {
    Call call = Call::none;
    PathId path = PathId::unknown;
};

// The late rank's side of a collective that the waiter made at this line.
Arrival side_of_collective(const Job& job, const TimedWait& wait, const Process& late) {
    for (const Entry& entry : wait.process->history().ring | std::views::reverse) {
        if (entry.path != wait.time->path || entry.position == 0) continue;
        const Scope* scope = job.scope(*wait.process, entry.scope);
        if (scope == nullptr) continue;
        const auto member = std::ranges::find(scope->members, &late, &Member::process);
        if (member == scope->members.end()) break;
        if (member->count() < entry.position) continue;
        const Step step = Sequence(*member).at(entry.position);
        return step ? Arrival{step->programs_call(), step.path()} : Arrival{};
    }
    return {};
}

// Where the late rank does what that wait is for. Nothing unless the logs leave one line.
Arrival arrival_of(const Job& job, const TimedWait& wait, const Process& late) {
    if (wait.time->call == Call::Finalize) return {Call::Finalize, late.finalize_path};
    if (const Arrival side = side_of_collective(job, wait, late); side.call != Call::none) return side;
    const auto same_line = [&](const Entry& entry) { return entry.path == wait.time->path; };
    if (std::ranges::any_of(late.history().ring, same_line)) return {wait.time->call, wait.time->path};
    Arrival send;
    for (const Entry& entry : late.history().ring) {
        if (!info(entry.call).has(Arg::destination) || entry.by_hdf5) continue;
        if (send.call != Call::none && !job.paths->same_line(send.path, entry.path)) return {};
        send = {entry.call, entry.path};
    }
    return info(wait.time->call).has(Arg::source) || awaits_requests(info(wait.time->call).shape) ? send : Arrival{};
}

// A stack's line in the function that goes on to the call: what lies beneath it is the detail of that line's work.
std::optional<Site> line_before(const Job& job, PathId stack, PathId call) {
    const std::optional<Site>& innermost = job.site(stack);
    if (!innermost) return innermost;
    const std::vector<Site>& frames = job.paths->frames(stack);
    const std::vector<Site>& calls = job.paths->frames(call);
    const auto depth = static_cast<std::size_t>(std::ranges::mismatch(frames, calls).in1 - frames.begin());
    const bool shared = depth < innermost->depth && depth < calls.size() && frames[depth].owner == Owner::user &&
                        frames[depth].function == calls[depth].function;
    return shared ? job.paths->site_at(stack, depth) : innermost;
}

// Where the late ranks were found while the others waited: the commonest lines.
std::vector<Group> lines_of_work(const Job& job, const RankSet& late, PathId arrival) {
    struct Found {
        Site site;
        RankSet ranks = {};
        std::size_t count = 0;
    };
    std::vector<Found> lines;
    std::size_t total = 0;
    for (const Process& process : job.processes) {
        if (!process.is_rank || !late.contains(process.rank)) continue;
        for (const PathId stack : process.late_stacks) {
            const std::optional<Site> site = line_before(job, stack, arrival);
            if (!site) continue;
            auto line = std::ranges::find(lines, *site, &Found::site);
            if (line == lines.end()) line = lines.insert(line, {*site});
            line->ranks.add(process.rank);
            ++line->count;
            ++total;
        }
    }
    std::ranges::stable_sort(lines, std::greater(), &Found::count);
    std::vector<Group> groups;
    for (const Found& line : lines) {
        if (groups.size() == 2 || (!groups.empty() && line.count * 4 < total)) break;
        groups.push_back(row::found_working(line.ranks, line.site, line.count, total));
    }
    return groups;
}

// The call that takes up most of a late rank's work, as a slow write does.
const TimeSpent* dominant_call(const Process& late) {
    const std::uint64_t work = time_spent(late, Occupation::working);
    const auto found = std::ranges::find_if(late.times, [&](const TimeSpent& time) {
        return time.occupation == Occupation::working && time.call != Call::none && time.microseconds > work / 2;
    });
    return found != late.times.end() ? &*found : nullptr;
}

// Empty unless the late ranks are all the ranks of one host, among several.
std::string host_of_all(const Job& job, const RankSet& late) {
    const std::string& host = job.rank(late.front())->host;
    const bool exactly = std::ranges::all_of(job.processes, [&](const Process& process) {
        return !process.is_rank || late.contains(process.rank) == (process.host == host);
    });
    return exactly ? host : "";
}

// Ranks whose shares of waiting are within a tenth of each other.
std::vector<TimeBand> bands_of(const Job& job, const Lateness& lateness) {
    std::map<std::pair<bool, long>, TimeBand> bands;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        const auto share = [&](Occupation occupation) {
            return static_cast<double>(time_spent(*job.rank(rank), occupation)) /
                   static_cast<double>(lateness.microseconds);
        };
        const bool late = lateness.late.contains(rank);
        TimeBand& band = bands[{!late, std::lround(share(Occupation::waiting) * 10)}];
        band.late = late;
        band.ranks.add(rank);
        const auto count = static_cast<double>(band.ranks.size());
        band.working += (share(Occupation::working) - band.working) / count;
        band.waiting += (share(Occupation::waiting) - band.waiting) / count;
    }
    const auto values = bands | std::views::values;
    return {values.begin(), values.end()};
}

}  // namespace

Findings slow_ranks(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    const Lateness lateness = lateness_of(job);
    // The time of a job that hangs says nothing more than its hang does.
    if (lateness.late.empty() || !symptoms.all.empty()) return {};
    const std::vector<WaitsAtLine> waits = sum_by_line(job, lateness.waits);
    const Process& first = *job.rank(lateness.late.front());
    const Arrival arrival = arrival_of(job, waits.front().example, first);

    Finding finding{.kind = Kind::slow_rank,
                    .severity = Severity::note,
                    .facts = facts::SlowRanks{lateness.late, lateness.held_up, lateness.lost,
                                              lateness.microseconds / 1000, host_of_all(job, lateness.late)}};
    if (const TimeSpent* call = dominant_call(first)) {
        finding.groups = {
            row::spent_time(job, RankSet(first.rank), *call,
                            static_cast<double>(call->microseconds) / static_cast<double>(lateness.microseconds))};
    } else {
        finding.groups = lines_of_work(job, lateness.late, arrival.path);
    }
    finding.groups.push_back(row::arrives_late(job, lateness.late, arrival.call, arrival.path));
    finding.culprit = finding.groups.front().site;
    for (const WaitsAtLine& line : waits | std::views::take(3)) {
        if (line.microseconds * 10 < waits.front().microseconds) break;
        finding.groups.push_back(
            row::spent_time(job, line.ranks, *line.example.time, line.share_of(lateness.microseconds)));
    }
    return {finding};
}

void add_times(const Job& job, Report& report) {
    constexpr std::size_t most_lines = 16;
    const Lateness lateness = lateness_of(job);
    if (lateness.microseconds == 0) return;
    report.times = {.watched_ms = lateness.microseconds / 1000, .bands = bands_of(job, lateness)};

    // What the late ranks cost is shared out among the lines where the others wait for them.
    const std::vector<WaitsAtLine> caused = sum_by_line(job, lateness.waits);
    double all_caused = 0;
    for (const WaitsAtLine& line : caused) all_caused += line.microseconds;
    for (const WaitsAtLine& line : caused | std::views::take(most_lines)) {
        const double share = lateness.lost * line.microseconds / all_caused;
        if (share < 0.01) break;
        const Arrival arrival = arrival_of(job, line.example, *job.rank(lateness.late.front()));
        report.times.lines.push_back({.ranks = lateness.late,
                                      .call = arrival.call != Call::none ? call_name(arrival.call) : "",
                                      .site = job.site(arrival.path),
                                      .holding_up = share});
    }

    for (const bool of_late : {false, true}) {
        std::vector<TimedWait> waits;
        for (const Process& process : job.processes) {
            if (!process.is_rank || lateness.late.contains(process.rank) != of_late) continue;
            for (const TimeSpent& time : process.times) {
                if (time.occupation == Occupation::waiting && time.microseconds > lateness.microseconds / 100)
                    waits.push_back({&process, &time});
            }
        }
        const std::vector<WaitsAtLine> lines = sum_by_line(job, waits);
        for (const WaitsAtLine& line : lines | std::views::take(most_lines)) {
            const TimeSpent& time = *line.example.time;
            report.times.lines.push_back({.ranks = line.ranks,
                                          .call = time.call != Call::none ? call_name(time.call) : "",
                                          .site = job.site(time.path),
                                          .waiting = line.share_of(lateness.microseconds)});
        }
    }
}

}  // namespace rollcall::rules
