// Calls that parallel HDF5 refuses: an independent write through a filter, and a close with objects still open.
#include "rules/causes.h"

namespace rollcall::rules {

Findings filtered_writes(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Groups writers;
    Finding finding{.kind = Kind::filtered_write};
    each_incident(job, IncidentKind::filtered_write, [&](const Process& process, const Incident& incident) {
        if (symptoms.began_before(process, incident.serial)) return;
        if (writers.empty())
            finding.facts = facts::FilteredWrite{incident.text, copy_of(process.scope(incident.scope))};
        writers.add(process.rank, row::filtered_write(job, incident));
    });
    if (writers.empty()) return {};
    add_consequences(evidence, symptoms, writers, finding);
    return {finding};
}

Findings objects_left_open(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Groups closers;
    Groups objects;
    facts::ObjectsOpen found;
    each_incident(job, IncidentKind::object_open, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        // A later close went through.
        const bool retried = scope != nullptr && scope->closed_by_program();
        if (retried || symptoms.began_before(process, incident.serial)) return;
        found.ranks.add(process.rank);
        found.file = copy_of(scope);
        found.count = std::max(found.count, incident.value);
        closers.add(process.rank, row::failed_close(job, incident));
        objects.add(process.rank, row::opened(job, incident.text, incident.origin));
    });
    if (closers.empty()) return {};
    const std::vector<Group> open = objects.finish();
    Finding finding{.kind = Kind::objects_open, .facts = found, .culprit = open.front().site};
    add_consequences(evidence, symptoms, closers, finding);
    finding.groups.insert(finding.groups.begin(), open.begin(), open.end());
    return {finding};
}

}  // namespace rollcall::rules
