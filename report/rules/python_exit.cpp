// Python takes some ranks out of the common path: by an exception, the garbage collector or shutdown.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

bool is_open(const Incident& incident) {
    return incident.call != Call::none && info(incident.call).shape == Shape::h5_file_open;
}

// A file that was opened inside an `except` block is not closed because of that exception.
bool is_stale(const Process& process, const Incident& incident) {
    const ScopeView* file = process.scope(incident.scope);
    return file != nullptr && std::ranges::any_of(process.incidents, [&](const Incident& other) {
               return is_open(other) && other.serial == file->created_serial && other.kind == incident.kind &&
                      other.origin == incident.origin && other.text == incident.text;
           });
}

// Only what led straight into the trouble counts: programs handle exceptions all the time.
template <class Visit>
void each_fateful(const Job& job, const Symptoms& symptoms, IncidentKind kind, Visit visit) {
    constexpr int most_examined = 256;
    int examined = 0;
    each_incident(job, kind, [&](const Process& process, const Incident& incident) {
        if (!process.is_rank || is_open(incident) || is_stale(process, incident)) return;
        if (job.ending == Ending::interrupted && incident.text == "KeyboardInterrupt") return;
        if ((!walked_out(process) && symptoms.involving(process.rank) == nullptr) || ++examined > most_examined) return;
        const bool uncaught = incident.call == Call::none;
        if (symptoms.began_before(process, incident.serial + (uncaught ? 1 : 0))) return;
        if (calls_since(process, incident.serial) == 0) visit(process, incident);
    });
}

// Waiting in a close for a rank that is only slow is no fault.
Severity severity_of(const Job& job, const Symptoms& symptoms, const RankSet& ranks) {
    const Finding* symptom = symptoms.involving(ranks.front());
    return symptom != nullptr && !walked_out(*job.rank(ranks.front())) ? symptom->severity : Severity::error;
}

Group raising(const Job& job, const Incident& incident) {
    const std::optional<Site>& raised = job.site(incident.origin);
    const std::optional<Site>& closed = job.site(incident.path);
    if (incident.text == "GeneratorExit")
        return {.call = std::string(info(incident.call).name), .detail = "in an abandoned generator", .site = closed};
    return {.call = "raised", .detail = std::string(incident.text), .site = raised ? raised : closed};
}

void describe(const Job& job, const Process& process, const Incident& incident, const RankSet& ranks,
              Finding& finding) {
    const std::string_view exception = incident.text;
    const ScopeView* scope = process.scope(incident.scope);
    const std::string call = incident.call == Call::none ? ""
                                                         : std::string(info(incident.call).name) +
                                                               (scope ? " of " + scope_name(job, *scope) : "");
    if (abort_of(process) != nullptr) {
        finding.summary = fmt::format("{} raised {}, and called MPI_Abort", ranks.words(), exception);
        finding.advice = "The launcher then ended the other ranks. Mend what raised.";
    } else if (call.empty()) {
        finding.summary = fmt::format("{} raised {}, which nothing caught", ranks.words(), exception);
        finding.advice =
            "The script ended there, and the other ranks wait for it. Mend what raised; its traceback is above. With "
            "`python -m mpi4py SCRIPT`, an uncaught exception ends the whole job.";
    } else if (exception == "GeneratorExit") {
        finding.kind = Kind::implicit_close;
        finding.summary = fmt::format("{} left a generator unfinished, which started {}", ranks.words(), call);
        finding.advice =
            "Python closes a generator when its loop ends early, and the close of the file is collective. Leave the "
            "loop on every rank together, or open the file outside the generator.";
    } else if (exception.starts_with("SystemExit")) {
        finding.summary =
            fmt::format("{} called sys.exit, and went on into {} without the others", ranks.words(), call);
        finding.advice =
            "sys.exit ends one rank only, and that call is collective. Agree on the decision (comm.allreduce) and "
            "exit on every rank, or end the job with comm.Abort(1).";
    } else {
        finding.summary =
            fmt::format("{} raised {}, and went on into {} without the others", ranks.words(), exception, call);
        finding.advice =
            "That call is collective, so the job hangs before Python can print the traceback. Mend what raised. To "
            "end the job on any error, catch the exception before that call, print it and call comm.Abort(1).";
    }
}

Findings exceptions(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    // A rank's first exception is the cause of any later one.
    std::map<Rank, const Incident*> raised;
    each_fateful(job, symptoms, IncidentKind::exception, [&](const Process& process, const Incident& incident) {
        const Incident*& first = raised[process.rank];
        if (first == nullptr || incident.serial < first->serial) first = &incident;
    });
    if (raised.empty()) return {};
    Groups groups;
    for (const auto& [rank, incident] : raised) groups.add(rank, raising(job, *incident));
    const Process& first = *job.rank(raised.begin()->first);
    const Incident& incident = *raised.begin()->second;
    const RankSet ranks = groups.ranks();
    if (ranks.size() == job.size() && !walked_out(first)) return {};
    Finding finding{.kind = Kind::exception, .severity = severity_of(job, symptoms, ranks)};
    describe(job, first, incident, ranks, finding);
    add_consequences(evidence, symptoms, groups, finding);
    return {finding};
}

Findings implicit_closes(const Evidence& evidence, const Symptoms& symptoms, IncidentKind kind) {
    const Job& job = evidence.job;
    const bool at_shutdown = kind == IncidentKind::shutdown_close;
    const std::string starter = at_shutdown ? "Python's shutdown" : "the garbage collector";
    Groups openings;
    Groups triggers;
    std::string what;
    each_fateful(job, symptoms, kind, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        if (scope == nullptr) return;
        what = scope_name(job, *scope);
        openings.add(process.rank, std::string(info(scope->created_by).name),
                     fmt::format("{} was opened here, and closed by {}", what, starter), job.site(scope->created_at));
        if (const std::optional<Site>& site = job.site(incident.path)) {
            triggers.add(process.rank, std::string(info(incident.call).name),
                         incident.value != 0 ? "the last reference to it was dropped here" : starter + " ran here",
                         site);
        }
    });
    const RankSet ranks = openings.ranks();
    // If the others are only slow, they may yet close it in the same way.
    if (ranks.empty() || ranks.size() == job.size() || severity_of(job, symptoms, ranks) != Severity::error) return {};
    Finding finding{.kind = Kind::implicit_close};
    finding.summary = fmt::format("on {}, {} started the collective close of {}", ranks.words(), starter, what);
    finding.advice =
        "That happens at a different moment on each rank. Close the file yourself, at the same point on every rank, or "
        "use a `with` block.";
    if (at_shutdown) finding.advice += " The script ended early there, by sys.exit or by reaching its last line.";
    add_consequences(evidence, symptoms, openings, finding);
    const std::vector<Group> places = triggers.finish();
    finding.groups.insert(finding.groups.begin() + std::ssize(openings.finish()), places.begin(), places.end());
    return {finding};
}

}  // namespace

Findings python_exits(const Evidence& evidence, const Symptoms& symptoms) {
    Findings findings = exceptions(evidence, symptoms);
    if (findings.empty()) findings = implicit_closes(evidence, symptoms, IncidentKind::collector_close);
    if (findings.empty()) findings = implicit_closes(evidence, symptoms, IncidentKind::shutdown_close);
    return findings;
}

}  // namespace rollcall::rules
