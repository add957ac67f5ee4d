// `rollcall report`
#include "cli/formats.h"
#include "load/runs.h"

namespace rollcall::cli {
namespace {

struct ReportOptions {
    std::string folder;
    ReportFormat format;
};

}  // namespace

Command report_command() {
    const auto options = std::make_shared<ReportOptions>();
    return {.name = "report",
            .usage = "[D] [options]",
            .summary = "Report on a run from its logs",
            .options = {folder_operand(options->folder), options->format.option(), options->format.fail_on.option(),
                        ignore_option()},
            .examples = {"rollcall report --format html > report.html", "rollcall report /scratch/rollcall-logs",
                         "rollcall report --ignore 'window-not-freed:vendor/*' --fail-on warning"},
            .run = [options](const Words&) { return report_on(load::find_run(options->folder), options->format); }};
}

}  // namespace rollcall::cli
