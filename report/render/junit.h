// The report for a CI server, as JUnit XML: one test case a finding.
#pragma once

#include "model/report.h"

namespace rollcall::render {

// Findings below `fail_on` are listed as passed.
std::string junit(const model::Report& report, std::optional<model::Severity> fail_on);

}  // namespace rollcall::render
