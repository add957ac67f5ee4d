// Follows pytest and unittest, which catch a test's exception and take its rank on to the next test.
#pragma once

#include <string_view>

#include "common/python/layout.h"

namespace rollcall {

// Both need the GIL, and return -1 with Python's exception set if a Ctrl-C arrived meanwhile.
// For a runner that is loaded already.
int follow_test_runners();
// For each audit event.
int note_test_event(std::string_view event, python::Address arguments);

}  // namespace rollcall
