// A collective close that Python starts on some ranks only: for an exception, the garbage collector or shutdown.
#include "rules/causes.h"

namespace rollcall::rules {
namespace {

using format::Incident;
using format::IncidentKind;

// Only a close that led straight into the trouble counts: programs handle exceptions all the time.
template <class Visit>
void each_fateful(const Job& job, const Findings& symptoms, IncidentKind kind, Visit visit) {
    constexpr int most_examined = 256;
    int examined = 0;
    each_incident(job, kind, [&](const Process& process, const Incident& incident) {
        if (!process.is_rank || ++examined > most_examined) return;
        const bool aborts = incident.call == Call::Abort;
        if (!aborts && symptom_of(symptoms, process.rank) == nullptr) return;
        if (follows_divergence(job, process, incident.serial, symptoms)) return;
        if (calls_since(process, incident.serial) == 0) visit(process, incident);
    });
}

// Waiting in a close for a rank that is only slow is no fault.
Severity severity_of(const Findings& symptoms, const RankSet& ranks) {
    const Finding* symptom = symptom_of(symptoms, ranks.front());
    return symptom != nullptr ? symptom->severity : Severity::error;
}

}  // namespace

Findings python_exits(const Evidence& evidence, const Findings& symptoms) {
    const Job& job = evidence.job;
    Finding finding{.kind = Kind::exception};
    Groups groups;
    std::string exception;
    std::string call;
    RankSet seen;
    each_fateful(job, symptoms, IncidentKind::exception, [&](const Process& process, const Incident& incident) {
        if (seen.contains(process.rank)) return;
        seen.add(process.rank);
        if (groups.empty()) {
            exception = incident.text.view();
            call = info(incident.call).name;
        }
        const std::optional<Site>& raised = job.site(process, incident.origin);
        groups.add(process.rank, "raised", std::string(incident.text.view()),
                   raised ? raised : job.site(process, incident.site));
    });
    if (!groups.empty() && (seen.size() < job.size() || call == "MPI_Abort")) {
        finding.severity = severity_of(symptoms, seen);
        finding.summary =
            fmt::format("{} raised {}, and went on into {} without the others", seen.words(), exception, call);
        finding.advice =
            "The close is collective, so the job hangs before Python can print the traceback. Mend what raised. To end "
            "the job "
            "on any error, catch the exception inside the `with` block, print it and call comm.Abort(1).";
        if (call == "MPI_Abort") {
            finding.summary = fmt::format("{} raised {}, and called MPI_Abort", seen.words(), exception);
            finding.advice = "The launcher then ended the other ranks. Mend what raised.";
        }
        add_consequences(evidence, symptoms, groups, finding);
        return {finding};
    }

    for (const IncidentKind kind : {IncidentKind::collector_close, IncidentKind::shutdown_close}) {
        const std::string starter =
            kind == IncidentKind::collector_close ? "the garbage collector" : "Python's shutdown";
        Groups closers;
        std::string what;
        each_fateful(job, symptoms, kind, [&](const Process& process, const Incident& incident) {
            const format::Scope* scope = process.scope(incident.scope);
            if (scope == nullptr) return;
            what = scope_name(job, process, *scope);
            closers.add(process.rank, std::string(info(scope->created_by).name),
                        fmt::format("{} was opened here, and closed by {}", what, starter),
                        job.site(process, scope->created_at));
        });
        const RankSet ranks = closers.ranks();
        if (ranks.empty() || ranks.size() == job.size()) continue;
        Finding implicit{.kind = Kind::implicit_close, .severity = severity_of(symptoms, ranks)};
        implicit.summary = fmt::format("on {}, {} started the collective close of {}", ranks.words(), starter, what);
        implicit.advice =
            "That happens at a different moment on each rank. Close the file yourself, at the same point on every "
            "rank, or use a `with` block.";
        if (kind == IncidentKind::shutdown_close)
            implicit.advice += " The script ended early there: look above for its traceback.";
        add_consequences(evidence, symptoms, closers, implicit);
        return {implicit};
    }
    return {};
}

}  // namespace rollcall::rules
