// HDF5 locks a file that is open for writing, and refuses every other process.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {

Findings file_locks(const Evidence& evidence, const Findings& symptoms) {
    const Job& job = evidence.job;
    Groups groups;
    std::string file;
    std::string holder = "a process on another host";
    std::optional<Group> holding;
    bool harmful = false;
    each_incident(
        job, format::IncidentKind::lock_refused, [&](const Process& process, const format::Incident& incident) {
            const std::vector<std::string_view> parts = fields(incident.text.view());
            if (incident.recovered != 0 || parts.size() < 2 || (!file.empty() && file != base_name(parts[1]))) return;
            file = base_name(parts[1]);
            groups.add(process.rank, std::string(info(incident.call).name), "refused: " + file + " is locked",
                       job.site(process, incident.site));
            const bool troubled = symptom_of(symptoms, process.rank) != nullptr || process.header.exit_status != 0 ||
                                  (process.dead() && !process.exited());
            harmful = harmful || (troubled && calls_since(process, incident.serial) <= 1);
            if (incident.value == 0 || holding) return;
            holder = fmt::format("process {} ({})", incident.value, parts[0]);
            const auto owner = std::ranges::find_if(job.processes, [&](const Process& other) {
                return other.header.pid == incident.value && other.header.host.view() == process.header.host.view();
            });
            if (owner == job.processes.end()) return;
            if (owner->is_rank && job.size() > 1) holder = fmt::format("rank {}", owner->rank);
            holding = Group{.ranks = RankSet(owner->rank), .detail = "held the lock"};
            for (const format::Scope& scope : owner->scopes) {
                const bool likelier = holding->call.empty() || (scope.flags & format::Scope::writable) != 0;
                if (scope.kind != format::ScopeKind::hdf5_serial_file || base_name(scope.name.view()) != file ||
                    !likelier)
                    continue;
                holding->call = info(scope.created_by).name;
                holding->site = job.site(*owner, scope.created_at);
            }
        });
    if (groups.empty()) return {};
    Finding finding{.kind = Kind::file_locked, .severity = harmful ? Severity::error : Severity::note};
    finding.summary = fmt::format("{} could not open {}, because {} held its lock",
                                  job.size() > 1 ? groups.ranks().words() : "the program", file, holder);
    finding.advice =
        "A file that is open for writing cannot be opened by another process, nor the other way round. Close it before "
        "the others open it; between ranks, put a barrier after the close.";
    add_consequences(evidence, symptoms, groups, finding);
    finding.derails = harmful;
    if (holding) finding.groups.insert(finding.groups.begin(), *holding);
    return {finding};
}

}  // namespace rollcall::rules
