// Python takes some ranks out of the common path: by an exception, the garbage collector or shutdown.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

bool is_open(const Incident& incident) {
    return is_one_of(info(incident.call).shape, {Shape::h5_file_open, Shape::nc_open});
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

using Then = facts::Exception::Then;

bool left_generator(const Incident& incident) { return incident.text == "GeneratorExit"; }

Then what_followed(const Process& process, const Incident& incident) {
    if (abort_of(process) != nullptr) return Then::aborted;
    if (incident.call == Call::none) return Then::uncaught;
    if (left_generator(incident)) return Then::left_generator;
    return incident.text.starts_with("SystemExit") ? Then::exited_into_call : Then::went_into_call;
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
    for (const auto& [rank, incident] : raised)
        groups.add(rank, left_generator(*incident) ? row::left_generator(job, *incident) : row::raised(job, *incident));
    const Process& first = *job.rank(raised.begin()->first);
    const Incident& incident = *raised.begin()->second;
    const RankSet ranks = groups.ranks();
    if (ranks.size() == job.size() && !walked_out(first)) return {};
    const Then then = what_followed(first, incident);
    Finding finding{
        .kind = then == Then::left_generator ? Kind::implicit_close : Kind::exception,
        .severity = severity_of(job, symptoms, ranks),
        .facts = facts::Exception{ranks, incident.text, then, incident.call, copy_of(first.scope(incident.scope))}};
    add_consequences(evidence, symptoms, groups, finding);
    return {finding};
}

Findings implicit_closes(const Evidence& evidence, const Symptoms& symptoms, IncidentKind kind) {
    const Job& job = evidence.job;
    const bool at_shutdown = kind == IncidentKind::shutdown_close;
    Groups openings;
    Groups triggers;
    const ScopeView* file = nullptr;
    each_fateful(job, symptoms, kind, [&](const Process& process, const Incident& incident) {
        const ScopeView* scope = process.scope(incident.scope);
        if (scope == nullptr) return;
        file = scope;
        openings.add(process.rank, row::closed_implicitly(job, *scope, at_shutdown));
        if (job.site(incident.path)) triggers.add(process.rank, row::started_close(job, incident, at_shutdown));
    });
    const RankSet ranks = openings.ranks();
    // If the others are only slow, they may yet close it in the same way.
    if (ranks.empty() || ranks.size() == job.size() || severity_of(job, symptoms, ranks) != Severity::error) return {};
    Finding finding{.kind = Kind::implicit_close, .facts = facts::ImplicitClose{ranks, *file, at_shutdown}};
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
