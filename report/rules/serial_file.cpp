// Without the MPI-IO driver, each rank takes a file for its own. Of several that create it, the last wins.
#include <algorithm>

#include "rules/rules.h"
#include "wording/files.h"

namespace rollcall::rules {
namespace {

struct Opening {
    const Process* process;
    const LoneOpen* open;
};

// The hosts' clocks need not agree closely enough to show it across hosts.
bool is_open_during(const Opening& earlier, const Opening& later) {
    return earlier.process != later.process && earlier.process->host == later.process->host &&
           earlier.open->closed_ns > later.open->opened_ns;
}

// `openings` are those of one file, in order. Taking turns to append is legal. So is creating the file again once it
// has been read, renamed or removed.
std::optional<Finding> shared_use(const Job& job, const std::vector<Opening>& openings, bool has_all_reads) {
    facts::SharedSerialFile shared{.file = openings.front().open->file, .ranks = {}, .last = {}};
    Groups groups;
    PathId culprit = PathId::unknown;
    const Opening* creator = nullptr;
    const Opening* writer = nullptr;
    for (const Opening& opening : openings) {
        const LoneOpen& open = *opening.open;
        if (!open.writes) {
            creator = nullptr;
            continue;
        }
        const bool at_once = writer != nullptr && is_open_during(*writer, opening);
        const bool replaces =
            has_all_reads && open.creates && open.existed && creator != nullptr && creator->process != opening.process;
        if (at_once || replaces) {
            for (const Opening* each : {at_once ? writer : creator, &opening}) {
                if (shared.ranks.contains(each->process->rank)) continue;
                shared.ranks.add(each->process->rank);
                groups.add(each->process->rank, row::opened_alone(job, *each->open));
            }
            shared.last = at_once ? std::nullopt : std::optional(opening.process->rank);
            culprit = open.path;
        }
        writer = &opening;
        if (open.creates) creator = &opening;
    }
    if (groups.empty()) return std::nullopt;
    shared.by_netcdf = job.paths->passes_module(culprit, "libnetcdf");
    return Finding{.kind = Kind::shared_serial_file,
                   .severity = Severity::warning,
                   .facts = shared,
                   .groups = groups.finish(),
                   .culprit = job.site(culprit),
                   .involved = shared.ranks};
}

}  // namespace

Findings shared_serial_files(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    std::map<std::pair<std::uint64_t, std::string_view>, std::vector<Opening>> by_file;
    for (const Process& process : job.processes) {
        for (const LoneOpen& open : process.files.lone_opens) {
            const std::string_view host = open.networked ? std::string_view() : process.host;
            if (process.is_rank) by_file[{open.place, host}].push_back({&process, &open});
        }
    }
    const bool has_all_reads =
        std::ranges::none_of(job.processes, [](const Process& each) { return each.files.reads_left; });
    Findings findings;
    for (auto& [file, openings] : by_file) {
        std::ranges::stable_sort(openings, {}, [](const Opening& opening) { return opening.open->opened_ns; });
        if (std::optional<Finding> finding = shared_use(job, openings, has_all_reads))
            findings.push_back(std::move(*finding));
    }
    return findings;
}

}  // namespace rollcall::rules
