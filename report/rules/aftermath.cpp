// The error that the user saw, where it only followed from a mismatch.
#include "rules/causes.h"
#include "rules/rules.h"

namespace rollcall::rules {

Findings aftermath(const Evidence& evidence, const Symptoms& symptoms) {
    constexpr int most_examined = 64;
    for (const IncidentKind kind : {IncidentKind::exception, IncidentKind::failed}) {
        std::optional<facts::Aftermath> first;
        int examined = 0;
        each_incident(evidence.job, kind, [&](const Process& process, const Incident& incident) {
            // Libraries try some calls on purpose, so only a failure that stopped the rank counts.
            if (incident.call == Call::Abort && kind == IncidentKind::failed) return;
            if (++examined > most_examined ||
                (kind == IncidentKind::failed && calls_since(process, incident.serial) > 1))
                return;
            if (!symptoms.began_before(process, incident.serial + 1)) return;
            if (!first) first = {{}, kind == IncidentKind::failed ? incident.call : Call::none, incident.text};
            if (first->text == incident.text) first->ranks.add(process.rank);
        });
        if (first)
            return {{kind == IncidentKind::failed ? Kind::call_failed : Kind::exception, Severity::note, *first}};
    }
    return {};
}

}  // namespace rollcall::rules
