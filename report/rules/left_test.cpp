// A test fails or is skipped on some ranks only. Its runner takes those on to the next, without the rest of its calls.
#include <algorithm>

#include "model/tests.h"
#include "rules/causes.h"

namespace rollcall::rules {
namespace {

// It left the test at the same line, so it made the same calls.
bool left_alike(const Job& job, const Process& other, const LeftTest& left) {
    return std::ranges::any_of(tests_left(other), [&](const LeftTest& own) {
        return own.test == left.test && job.paths->same_line(own.incident->origin, left.incident->origin);
    });
}

// How many of a scope's collectives the rank had entered by that call. Nothing if the ring no longer shows.
std::optional<std::uint64_t> entered_by(const Member& member, Serial serial) {
    const std::vector<Entry>& ring = member.process->history().ring;
    if (ring.empty() || ring.front().serial > serial + 1) return std::nullopt;
    const auto next = std::ranges::find_if(ring, [&](const Entry& entry) {
        return entry.serial > serial && entry.scope == member.view->number && entry.position != 0;
    });
    return next != ring.end() ? next->position - 1 : member.count();
}

// Within the test, the other rank made a collective that the leaver did not.
bool got_ahead(const Job& job, const Process& other, Serial start, Serial end, const Process& leaver,
               Serial leavers_end) {
    std::set<format::ScopeNumber> seen;
    for (const Entry& entry : other.history().ring) {
        if (entry.serial <= start || entry.serial > end || entry.position == 0 || !seen.insert(entry.scope).second)
            continue;
        const Scope* scope = job.scope(other, entry.scope);
        if (scope == nullptr) continue;
        const auto side_of = [&](const Process& process, Serial serial) {
            const auto member = std::ranges::find(scope->members, &process, &Member::process);
            return member != scope->members.end() ? entered_by(*member, serial) : std::nullopt;
        };
        const auto own = side_of(leaver, leavers_end);
        if (own && side_of(other, end) > own) return true;
    }
    return false;
}

// A test that fails after its last call parts nobody, however the job ends later.
bool was_left_behind(const Job& job, const Symptoms& symptoms, const Process& other, const Process& leaver,
                     const LeftTest& left) {
    const std::optional<TestSpan> span = span_of_test(other, left.test);
    if (!span || left_alike(job, other, left) || symptoms.began_by(other, span->start)) return false;
    if (!span->end && !other.activities.empty()) {
        // After a subtest that failed, or in a tear-down, the leaver goes on with the others.
        const bool is_beside =
            current_test(leaver) == left.test && !leaver.activities.empty() &&
            job.paths->same_line(leaver.activities[0].outermost().path, other.activities[0].outermost().path);
        if (!is_beside) return true;
    }
    const std::optional<TestSpan> own = span_of_test(leaver, left.test);
    const Serial leavers_end = own ? own->end.value_or(leaver.calls) : left.incident->serial;
    return got_ahead(job, other, span->start, span->end.value_or(other.calls), leaver, leavers_end);
}

// The first test by which the rank left others behind.
std::optional<LeftTest> fateful_test(const Job& job, const Symptoms& symptoms, const Process& leaver) {
    const Finding* symptom = symptoms.involving(leaver.rank);
    if (symptom == nullptr) return std::nullopt;
    for (const LeftTest& left : tests_left(leaver)) {
        if (symptoms.began_by(leaver, left.incident->serial)) break;
        constexpr int most_asked = 16;
        int asked = 0;
        for (const Process& other : job.processes) {
            if (!other.is_rank || !symptom->involved.contains(other.rank) || left_alike(job, other, left)) continue;
            if (was_left_behind(job, symptoms, other, leaver, left)) return left;
            if (++asked == most_asked) break;
        }
    }
    return std::nullopt;
}

}  // namespace

Findings left_tests(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    constexpr int most_examined = 64;
    int examined = 0;
    std::optional<LeftTest> first;
    const Process* first_leaver = nullptr;
    for (const Process& process : job.processes) {
        if (!process.is_rank || tests_left(process).empty() || ++examined > most_examined) continue;
        // Once the calls are paired wrongly, later tests fail on the other ranks too.
        const std::optional<LeftTest> left = fateful_test(job, symptoms, process);
        if (!left || (first && first->incident->value <= left->incident->value)) continue;
        first = left;
        first_leaver = &process;
    }
    if (!first) return {};

    Groups leavers;
    Groups places;
    for (const Process& process : job.processes) {
        if (!process.is_rank) continue;
        for (const LeftTest& left : tests_left(process)) {
            if (left.test == first->test && job.paths->same_line(left.incident->origin, first->incident->origin))
                leavers.add(process.rank, row::left_test(job, left.skipped, left.message, left.incident->origin));
        }
        places.add(process.rank, row::in_test(job, process));
    }
    Finding finding{.kind = Kind::test_left,
                    .severity = symptoms.involving(first_leaver->rank)->severity,
                    .facts = facts::LeftTest{leavers.ranks(), first->test, first->skipped, first->message}};
    add_consequences(evidence, symptoms, leavers, finding);
    finding.groups = leavers.finish();
    append(finding.groups, places);
    return {finding};
}

}  // namespace rollcall::rules
