// Chooses which incidents stay.
#include "recorder/incidents.h"

namespace rollcall {

using format::Incident;
using format::IncidentKind;

void Incidents::add(IncidentKind kind, const format::Record& during, std::string_view text, format::PathIndex origin,
                    std::int64_t value, std::uint64_t subject) {
    const bool of_test = kind == IncidentKind::test_began || kind == IncidentKind::test_left;
    const int share = of_test ? 32 : 8;
    const bool by_value = of_test || kind == IncidentKind::slow;
    const auto worth = [&](const Incident& incident) {
        return by_value ? incident.value : static_cast<std::int64_t>(incident.serial);
    };
    Incident* place = nullptr;
    int others = 0;
    for (Incident& old : pool_.used()) {
        if (old.kind != kind) continue;
        const bool same = old.call == during.call && old.path == during.path && old.origin == origin;
        // Only the latest request to exit can be the one that was carried out.
        if ((same && old.text.view() == text) || kind == IncidentKind::exit_asked) {
            place = &old;
            others = share;
            break;
        }
        if (place == nullptr || worth(old) < worth(*place)) place = &old;
        ++others;
    }
    if (others < share) place = pool_.take();
    if (place == nullptr || (by_value && place->value > value)) return;
    format::publish(place->kind, IncidentKind::unused);
    *place = {.call = during.call,
              .path = during.path,
              .origin = origin,
              .scope = during.scope,
              .serial = during.serial,
              .position = during.position,
              .value = value,
              .subject = subject,
              .text = {}};
    place->text.assign(text);
    format::publish(place->kind, kind);
}

void Incidents::mark_recovered(const format::Record& record, std::uint64_t subject) {
    for (Incident& incident : pool_.used()) {
        const bool retried = incident.path == record.path || incident.subject == subject;
        if (retried && incident.serial != record.serial) incident.recovered = 1;
    }
}

void Incidents::mark_recovered(std::uint64_t serial) {
    for (Incident& incident : pool_.used()) {
        if (incident.serial == serial) incident.recovered = 1;
    }
}

}  // namespace rollcall
