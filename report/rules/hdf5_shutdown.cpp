// Parallel files are closed before MPI_Finalize. HDF5 closes the rest in there, but only if it started after MPI.
#include <algorithm>

#include "rules/rules.h"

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
    facts::OpenAtFinalize open;
    const auto note = [&](const Process& process, const Incident& incident) {
        open.file = base_name(incident.text);
        open.hdf5_started_first = open.hdf5_started_first || started_before_mpi(process);
    };
    each_incident(job, IncidentKind::used_after_finalize, [&](const Process& process, const Incident& incident) {
        // Python's own close at shutdown has no line to show, and counts as none.
        if (!job.site(incident.path) && started_before_mpi(process)) return;
        const Call call = incident.call == Call::H5Idec_ref ? Call::H5Fclose : incident.call;
        note(process, incident);
        groups.add(process.rank, row::used_after_finalize(job, call, open.file, incident.path));
        opens.add(process.rank, row::opened(job, open.file, incident.origin));
    });
    const bool used_later = !groups.empty();
    each_incident(job, IncidentKind::open_at_finalize, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        // The program may close it in a callback of its own.
        const bool closed_in_time =
            scope != nullptr && !used_after_finalize(process, incident.text) && scope->closed_by_program();
        const bool decided = process.committed_to_finalize() || process.exited || process.dead() || process.blocked();
        // The netCDF file above it is open too, and that is what the program knows of.
        if (scope != nullptr && is_netcdf(scope->created_by)) return;
        if (used_later || closed_in_time || !decided) return;
        note(process, incident);
        groups.add(process.rank, row::left_open(job, scope != nullptr ? scope->created_by : Call::H5Fopen, open.file,
                                                incident.origin));
    });
    if (groups.empty()) return {};
    finding.groups = groups.finish();
    finding.involved = groups.ranks();
    finding.culprit = finding.groups.front().site;
    append(finding.groups, opens);
    finding.kind = open.hdf5_started_first ? Kind::hdf5_before_mpi : Kind::file_open_at_finalize;
    if (used_later) {
        finding.kind = Kind::close_after_finalize;
        open.used_by = finding.groups.front().call;
    }
    finding.facts = open;
    return {finding};
}

}  // namespace rollcall::rules
