// A test's incidents are ordered by their values, since many tests make no call.
#include "model/tests.h"

#include "model/words.h"

namespace rollcall::model {
namespace {

std::vector<const Incident*> test_events(const Process& process, IncidentKind kind) {
    std::vector<const Incident*> events;
    for (const Incident& incident : process.incidents) {
        if (incident.kind == kind) events.push_back(&incident);
    }
    std::ranges::sort(events, {}, &Incident::value);
    return events;
}

}  // namespace

std::vector<LeftTest> tests_left(const Process& process) {
    std::vector<LeftTest> tests;
    for (const Incident* event : test_events(process, IncidentKind::test_left)) {
        std::vector<std::string_view> parts = fields(event->text);
        parts.resize(3);
        tests.push_back({event, std::string(parts[0]), parts[1] == "skipped", std::string(parts[2])});
    }
    return tests;
}

std::optional<TestSpan> span_of_test(const Process& process, std::string_view test) {
    const std::vector<const Incident*> events = test_events(process, IncidentKind::test_began);
    const auto own = std::ranges::find(events, test, &Incident::text);
    if (own == events.end()) return std::nullopt;
    const auto next = std::next(own);
    return TestSpan{(*own)->serial, next != events.end() ? std::optional((*next)->serial) : std::nullopt};
}

std::string current_test(const Process& process) {
    const std::vector<const Incident*> events = test_events(process, IncidentKind::test_began);
    return events.empty() ? "" : events.back()->text;
}

}  // namespace rollcall::model
