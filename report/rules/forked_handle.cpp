// A forked child does not use a writable or parallel HDF5 file that its parent opened.
#include "rules/groups.h"

namespace rollcall::rules {

Findings forked_handles(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Groups groups;
    std::string file;
    bool parallel = false;
    each_incident(job, IncidentKind::used_after_fork, [&](const Process& process, const Incident& incident) {
        file = base_name(incident.text);
        parallel = parallel || incident.value != 0;
        groups.add(process.rank, std::string(info(incident.call).name), file + ", in a forked child",
                   job.site(incident.path));
    });
    if (groups.empty()) return {};
    Finding finding{.kind = Kind::used_after_fork, .severity = Severity::warning, .groups = groups.finish()};
    finding.summary = fmt::format("a forked child used {}, which its parent had open {}", file,
                                  parallel ? "through MPI" : "for writing");
    finding.advice = fmt::format(
        "{} Open the file inside the child (in a data loader, on first use in each worker), or start children with "
        "\"spawn\".",
        parallel ? "MPI does not work in a forked child."
                 : "Each process has its own copy of HDF5's cache, and either may write stale data over the other's.");
    finding.culprit = finding.groups.front().site;
    return {finding};
}

}  // namespace rollcall::rules
