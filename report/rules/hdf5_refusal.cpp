// Calls that parallel HDF5 refuses: an independent write through a filter, and a close with objects still open.
#include "rules/causes.h"

namespace rollcall::rules {

Findings hdf5_refusals(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Findings findings;
    Groups writers;
    std::string dataset;
    each_incident(job, IncidentKind::filtered_write, [&](const Process& process, const Incident& incident) {
        if (symptoms.began_before(process, incident.serial)) return;
        if (dataset.empty()) dataset = fmt::format("{} in {}", incident.text, scope_name(job, process, incident.scope));
        writers.add(process.rank, "H5Dwrite", fmt::format("independent, to {}", incident.text),
                    job.site(incident.path));
    });
    if (!writers.empty()) {
        Finding& finding = findings.emplace_back(Finding{.kind = Kind::filtered_write});
        finding.summary =
            fmt::format("{} has a filter, such as compression, and cannot be written independently", dataset);
        add_consequences(evidence, symptoms, writers, finding);
        finding.advice =
            finding.culprit && finding.culprit->is_python()
                ? "Write on every rank inside `with dataset.collective:`, through that same Dataset object: each "
                  "f[name] makes a new one, in independent mode."
                : "Write on every rank with a transfer list set by H5Pset_dxpl_mpio(list, H5FD_MPIO_COLLECTIVE).";
        finding.advice += " This write did not reach the file.";
    }

    Groups closers;
    Groups objects;
    std::string file;
    std::int64_t count = 0;
    each_incident(job, IncidentKind::object_open, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        // A later close went through.
        const bool retried = scope != nullptr && scope->closed && !scope->closed_by_library;
        if (retried || symptoms.began_before(process, incident.serial)) return;
        file = scope_name(job, process, incident.scope);
        count = std::max(count, incident.value);
        closers.add(process.rank, "H5Fclose", "failed", job.site(incident.path));
        objects.add(process.rank, "opened", std::string(incident.text), job.site(incident.origin));
    });
    if (!closers.empty()) {
        Finding& finding = findings.emplace_back(Finding{.kind = Kind::objects_open});
        finding.summary = fmt::format("{} could not close {}, because {} in it {} still open", closers.ranks().words(),
                                      file, counted(count, "object"), count == 1 ? "is" : "are");
        finding.advice = fmt::format(
            "A parallel file closes only when every object in it has been closed. Close these first. Until then {} is "
            "not complete on disk.",
            file);
        const std::vector<Group> open = objects.finish();
        finding.culprit = open.front().site;
        add_consequences(evidence, symptoms, closers, finding);
        finding.groups.insert(finding.groups.begin(), open.begin(), open.end());
    }
    return findings;
}

}  // namespace rollcall::rules
