// A forked child does not use a writable or parallel HDF5 file that its parent opened.
#include "rules/rules.h"

namespace rollcall::rules {

Findings forked_handles(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Groups groups;
    std::string file;
    bool parallel = false;
    each_incident(job, IncidentKind::used_after_fork, [&](const Process& process, const Incident& incident) {
        file = base_name(incident.text);
        parallel = parallel || incident.value != 0;
        groups.add(process.rank, row::used_in_child(job, incident, file));
    });
    if (groups.empty()) return {};
    Finding finding{.kind = Kind::used_after_fork, .severity = Severity::warning, .groups = groups.finish()};
    finding.facts = facts::UseAfterFork{file, parallel};
    finding.culprit = finding.groups.front().site;
    return {finding};
}

}  // namespace rollcall::rules
