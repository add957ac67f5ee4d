// A write that failed or was short, after which the program went on, leaves a file without its data.
#include <algorithm>
#include <charconv>

#include "rules/causes.h"
#include "wording/files.h"

namespace rollcall::rules {
namespace {

using Cause = facts::LostWrite::Cause;

bool says_any(std::string_view message, std::initializer_list<std::string_view> phrases) {
    return std::ranges::any_of(phrases, [&](std::string_view phrase) { return message.find(phrase) != message.npos; });
}

// The MPIs and HDF5 each have their own words.
Cause cause_in(std::string_view message) {
    if (says_any(message, {"No space", "NO_SPACE", "ot enough space", "uota", "File too large", "Input/output error"}))
        return Cause::storage;
    if (says_any(message, {"READ_ONLY", "RDONLY", "Read-only", "read-only", "read only", "no write intent"}))
        return Cause::read_only;
    if (says_any(message, {"not within extent", "different number of elements"})) return Cause::selection;
    return Cause::unknown;
}

facts::LostWrite describe_loss(const Job& job, const Incident& incident, const std::vector<std::string_view>& parts) {
    const std::optional<Site>& site = job.site(incident.path);
    facts::LostWrite lost{.call = incident.call,
                          .file = std::string(parts[0]),
                          .dataset = std::string(parts[1]),
                          .ranks = {},
                          .is_short = incident.kind == IncidentKind::short_write};
    lost.may_be_handled = !lost.is_short && (incident.kind == IncidentKind::quiet_write || (site && site->is_python()));
    lost.cause = lost.is_short ? Cause::storage : cause_in(parts[3]);
    if (!parts[2].empty()) {
        lost.cause = Cause::negative_offset;
        std::from_chars(parts[2].begin(), parts[2].end(), lost.number);
    } else if (!lost.is_short && incident.value < 0) {
        lost.cause = Cause::negative_count;
        lost.number = incident.value;
    }
    return lost;
}

// A rank that gave up at the error, or was ended by it, is another rule's.
bool went_on(const Process& process, const Incident& incident) {
    const bool failed = walked_out(process) && (process.uses_mpi() || process.exit_status != 0);
    if (failed || process.exit_status != 0) return calls_since(process, incident.serial) > 1;
    return process.done_with_mpi() || process.exited || process.calls > incident.serial;
}

}  // namespace

Findings lost_writes(const Evidence& evidence, const Symptoms& symptoms) {
    struct Losses {
        facts::LostWrite facts;
        Groups groups;
    };
    const Job& job = evidence.job;
    std::map<PathId, Losses> by_line;
    for (const IncidentKind kind : {IncidentKind::failed_write, IncidentKind::short_write, IncidentKind::quiet_write}) {
        each_incident(job, kind, [&](const Process& process, const Incident& incident) {
            const std::vector<std::string_view> parts = fields(incident.text);
            if (incident.recovered || parts.size() < 4 || !went_on(process, incident) ||
                symptoms.began_by(process, incident.serial))
                return;
            const facts::LostWrite lost = describe_loss(job, incident, parts);
            // A program that tries a write may expect it to be refused, but not for lack of storage.
            if (lost.may_be_handled && lost.cause != Cause::storage) return;
            Losses& losses = by_line.try_emplace(incident.path, Losses{lost, {}}).first->second;
            if (losses.facts.ranks.contains(process.rank)) return;
            losses.facts.ranks.add(process.rank);
            losses.facts.in_other_files = losses.facts.in_other_files || lost.file != losses.facts.file;
            losses.groups.add(process.rank, row::lost_write(job, incident, parts[3]));
        });
    }
    Findings findings;
    for (const auto& [path, losses] : by_line) {
        findings.push_back({.kind = Kind::lost_write,
                            .severity = Severity::warning,
                            .facts = losses.facts,
                            .groups = losses.groups.finish(),
                            .culprit = job.site(path),
                            .involved = losses.facts.ranks});
    }
    return findings;
}

}  // namespace rollcall::rules
