// The error that the user saw, where it only followed from a mismatch.
#include "rules/causes.h"
#include "rules/rules.h"

namespace rollcall::rules {
namespace {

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
            if (!first) first = {{}, incident.call, incident.text};
            if (first->text == incident.text) first->ranks.add(process.rank);
        });
        if (first)
            return {{kind == IncidentKind::failed ? Kind::call_failed : Kind::exception, Severity::note, *first}};
    }
    return {};
}

}  // namespace rollcall::rules
