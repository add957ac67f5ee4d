// The formats in which `report` and `attach` write a report.
#pragma once

#include "cli/options.h"

namespace rollcall::cli {

struct ReportFormat {
    std::string name = "text";
    Threshold fail_on;

    // `--format`
    Option option();
    [[nodiscard]] std::string rendered(const model::Run& run, const model::Report& report) const;
};

// Writes the report of a run's logs to standard output, and returns the exit status.
int report_on(const load::RunFolder& folder, const ReportFormat& format);

}  // namespace rollcall::cli
