// The error that the user saw, where it only followed from a mismatch.
#include <algorithm>

#include "rules/causes.h"
#include "rules/rules.h"

namespace rollcall::rules {
namespace {

// mpi4py's exception holds only the error's number, where the incident of the call that raised it has MPI's words.
const Incident& best_told(const Process& process, const Incident& incident) {
    const auto call = std::ranges::find_if(process.incidents, [&](const Incident& other) {
        return other.kind == IncidentKind::failed && other.serial == incident.serial && !is_above_mpi(other.call);
    });
    return call != process.incidents.end() && incident.text.starts_with("Exception: ") ? *call : incident;
}

// Libraries try some calls on purpose, and programs handle their exceptions. Only what ended the rank's work counts.
bool stopped_rank_after_symptom(const Symptoms& symptoms, const Process& process, const Incident& incident) {
    if (incident.kind == IncidentKind::exception) {
        return incident.call == Call::none && symptoms.began_by(process, incident.serial);
    }
    return incident.call != Call::Abort && walked_out(process) && calls_since(process, incident.serial) == 0 &&
           symptoms.began_by(process, incident.serial);
}

}  // namespace

Findings aftermath(const Evidence& evidence, const Symptoms& symptoms) {
    constexpr int most_examined = 64;
    for (const IncidentKind kind : {IncidentKind::exception, IncidentKind::failed}) {
        std::optional<facts::Aftermath> first;
        int examined = 0;
        each_incident(evidence.job, kind, [&](const Process& process, const Incident& incident) {
            if (++examined > most_examined || !stopped_rank_after_symptom(symptoms, process, incident)) return;
            const Incident& told = best_told(process, incident);
            if (!first) first = {{}, told.call, told.text};
            if (first->text == told.text) first->ranks.add(process.rank);
        });
        if (first) return {{first->call != Call::none ? Kind::call_failed : Kind::exception, Severity::note, *first}};
    }
    return {};
}

}  // namespace rollcall::rules
