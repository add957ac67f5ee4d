// Parallel files are closed before MPI_Finalize. HDF5 closes the rest in there, but only if it started after MPI.
#include <algorithm>

#include "rules/groups.h"

namespace rollcall::rules {
namespace {

bool started_before_mpi(const Process& process) {
    // Where MPI is seen, HDF5's own MPI file tells: it is still open if HDF5 was not called back.
    if (process.sees_mpi && process.committed_to_finalize()) {
        return std::ranges::any_of(process.scopes(), [](const ScopeView& scope) {
            return scope.kind == ScopeKind::file && scope.by_hdf5 && !scope.closed;
        });
    }
    return std::ranges::any_of(process.incidents,
                               [](const Incident& incident) { return incident.kind == IncidentKind::early_hdf5; });
}

bool used_after_finalize(const Process& process, std::string_view file) {
    return std::ranges::any_of(process.incidents, [&](const Incident& incident) {
        return incident.kind == IncidentKind::used_after_finalize && incident.text == file;
    });
}

}  // namespace

Findings hdf5_shutdown(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Finding finding{.severity = Severity::warning};
    Groups groups;
    Groups opens;
    std::string file;
    bool early = false;
    each_incident(job, IncidentKind::used_after_finalize, [&](const Process& process, const Incident& incident) {
        // Python's own close at shutdown has no line to show, and counts as none.
        const std::optional<Site>& site = job.site(incident.path);
        if (!site && started_before_mpi(process)) return;
        file = base_name(incident.text);
        early = early || started_before_mpi(process);
        groups.add(process.rank, std::string(incident.call == Call::H5Idec_ref ? "H5Fclose" : info(incident.call).name),
                   file + ", after MPI_Finalize", site);
        opens.add(process.rank, "opened", file, job.site(incident.origin));
    });
    const bool used_later = !groups.empty();
    each_incident(job, IncidentKind::open_at_finalize, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        // The program may close it in a callback of its own.
        const bool closed_in_time =
            scope != nullptr && !used_after_finalize(process, incident.text) && scope->closed_by_program();
        const bool decided = process.committed_to_finalize() || process.exited || process.dead() || process.blocked();
        if (used_later || closed_in_time || !decided) return;
        file = base_name(incident.text);
        early = early || started_before_mpi(process);
        groups.add(process.rank, std::string(info(scope != nullptr ? scope->created_by : Call::H5Fopen).name),
                   file + ", left open", job.site(incident.origin));
    });
    if (groups.empty()) return {};
    finding.groups = groups.finish();
    finding.involved = groups.ranks();
    finding.culprit = finding.groups.front().site;
    append(finding.groups, opens);
    if (used_later) {
        finding.kind = Kind::close_after_finalize;
        finding.summary = fmt::format("{} was still open at MPI_Finalize, and {} was called on it afterwards", file,
                                      finding.groups.front().call);
        finding.advice =
            "Close it before MPI_Finalize. Exit handlers and the destructors of static objects, and of those in main, "
            "run too late.";
        if (early) finding.advice += " HDF5 could not close it in MPI_Finalize, because it started before MPI_Init.";
    } else if (early) {
        finding.kind = Kind::hdf5_before_mpi;
        finding.summary = fmt::format(
            "{} was still open at MPI_Finalize, and HDF5 could not close it there because it started before MPI_Init",
            file);
        finding.advice =
            "Close the file before MPI_Finalize, and call MPI_Init before anything of HDF5's: naming a type such as "
            "H5T_NATIVE_DOUBLE, or importing h5py, starts it.";
    } else {
        finding.kind = Kind::file_open_at_finalize;
        finding.summary = fmt::format("{} was still open at MPI_Finalize", file);
        finding.advice =
            "HDF5 closes it in there, where errors go unreported and the ranks may close several files in different "
            "orders. Close it yourself, on every rank.";
    }
    if (early) finding.advice += fmt::format(" Do not trust {} as it is on disk: it could not be flushed.", file);
    return {finding};
}

}  // namespace rollcall::rules
