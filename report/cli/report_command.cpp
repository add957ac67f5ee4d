// `rollcall report`
#include <unistd.h>

#include "cli/options.h"
#include "load/runs.h"
#include "render/html.h"
#include "render/json.h"
#include "render/junit.h"
#include "render/progress.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::cli {
namespace {

struct ReportOptions {
    std::string folder;
    std::string format = "text";
    Threshold fail_on;
};

int report(const ReportOptions& options) {
    const watch::Settings settings = settings_from_environment();
    render::Progress progress("collecting the logs");
    const model::Run run = collect(load::find_run(options.folder));
    progress.step("comparing the ranks' calls");
    const model::Report report = rules::analyse(run, settings.ignored);
    progress.step("writing the report");
    const std::string output = options.format == "json"    ? render::json(report)
                               : options.format == "html"  ? render::html(run, report)
                               : options.format == "junit" ? render::junit(report, options.fail_on.severity)
                                                           : render::text(report, render::wants_colour(STDOUT_FILENO));
    progress.finish();
    write_output(output);
    annotate(report);
    return options.fail_on.status_for(report);
}

}  // namespace

Command report_command() {
    const auto options = std::make_shared<ReportOptions>();
    const Words formats{"text", "json", "html", "junit"};
    return {
        .name = "report",
        .usage = "[D] [options]",
        .summary = "Report on a run from its logs",
        .options = {folder_operand(options->folder),
                    {"--format", "F", "text (default), json, html or junit",
                     [options, formats](const std::string& text) { options->format = one_of(formats, text); }, formats},
                    options->fail_on.option(),
                    ignore_option()},
        .examples = {"rollcall report --format html > report.html", "rollcall report /scratch/rollcall-logs",
                     "rollcall report --ignore 'window-not-freed:vendor/*' --fail-on warning"},
        .run = [options](const Words&) { return report(*options); }};
}

}  // namespace rollcall::cli
