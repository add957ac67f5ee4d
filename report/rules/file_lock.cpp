// HDF5 locks a file that is open for writing, and refuses every other process.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {

namespace {

const ScopeView* opening_of(const Process& process, std::string_view file) {
    const ScopeView* found = nullptr;
    for (const ScopeView& scope : process.scopes()) {
        if (scope.kind != ScopeKind::hdf5_serial_file || base_name(scope.name) != file) continue;
        if (found == nullptr || scope.writable) found = &scope;
    }
    return found;
}

// The kernel names the holder only if it is on the same host and still has the lock. Failing that, it is the one
// other process whose log shows that it opened the file for writing.
const Process* find_holder(const Job& job, const Process& refused, const Incident& incident, std::string_view file) {
    const auto holds = [&](const Process& other) {
        if (incident.value != 0) return other.pid == incident.value && other.machine() == refused.machine();
        const ScopeView* opening = &other != &refused ? opening_of(other, file) : nullptr;
        return opening != nullptr && opening->writable;
    };
    return std::ranges::count_if(job.processes, holds) == 1 ? &*std::ranges::find_if(job.processes, holds) : nullptr;
}

}  // namespace

Findings file_locks(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Groups groups;
    facts::LockedFile lock;
    std::string& file = lock.file;
    const Process* owner = nullptr;
    Severity severity = Severity::note;
    each_incident(job, IncidentKind::lock_refused, [&](const Process& process, const Incident& incident) {
        const std::vector<std::string_view> parts = fields(incident.text);
        if (incident.recovered || parts.size() < 2 || (!file.empty() && file != base_name(parts[1]))) return;
        file = base_name(parts[1]);
        // A worker's error comes out in the process that started it.
        const Process& rank = job.rank(process.rank) != nullptr ? *job.rank(process.rank) : process;
        const bool gave_up = walked_out(rank) || rank.exit_status != 0 || (rank.dead() && !rank.exited);
        // A rank that only holds the others up may be waiting for the lock, to try again.
        const Finding* symptom = symptoms.involving(rank.rank);
        if ((gave_up || symptom != nullptr) && calls_since(process, incident.serial) <= 1) {
            const Severity harm = gave_up ? Severity::error : symptom->severity;
            if (is_at_least(harm, severity)) severity = harm;
        }
        if (owner == nullptr && (groups.empty() || incident.value != 0)) {
            owner = find_holder(job, process, incident, file);
            lock.holder_pid = incident.value;
            lock.holder_program = parts[0];
        }
        groups.add(process.rank, row::refused(job, incident, file));
    });
    if (groups.empty()) return {};
    lock.refused = groups.ranks();
    if (owner != nullptr && owner->is_rank) lock.holder = owner->rank;
    Finding finding{.kind = Kind::file_locked, .severity = severity, .facts = lock};
    add_consequences(evidence, symptoms, groups, finding);
    finding.effect = severity != Severity::note ? Effect::derails : Effect::none;
    if (owner == nullptr) return {finding};
    Group holding = row::held_file_lock(job, opening_of(*owner, file));
    holding.ranks = RankSet(owner->rank);
    finding.groups.insert(finding.groups.begin(), holding);
    return {finding};
}

}  // namespace rollcall::rules
