// The tests that a rank has run under pytest or unittest. The log keeps the latest few.
#pragma once

#include "model/process.h"

namespace rollcall::model {

// A test that raised, as a failure or a skip.
struct LeftTest {
    const Incident* incident;
    std::string test;
    bool skipped = false;
    std::string message;
};

// The calls that a rank made in a test are those after `start`, up to and including `end`.
struct TestSpan {
    Serial start = 0;
    std::optional<Serial> end;  // nothing while it is in the test
};

// Oldest first.
std::vector<LeftTest> tests_left(const Process& process);
// Nothing if the rank has not begun it, or its log no longer says.
std::optional<TestSpan> span_of_test(const Process& process, std::string_view test);
// Empty outside any test.
std::string current_test(const Process& process);

}  // namespace rollcall::model
