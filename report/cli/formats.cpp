// Chooses among the renderers.
#include "cli/formats.h"

#include <unistd.h>

#include "render/html.h"
#include "render/json.h"
#include "render/junit.h"
#include "render/progress.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::cli {

Option ReportFormat::option() {
    const Words formats{"text", "json", "html", "junit"};
    return {"--format", "F", "text (default), json, html or junit",
            [this, formats](const std::string& text) { name = one_of(formats, text); }, formats};
}

std::string ReportFormat::rendered(const model::Run& run, const model::Report& report) const {
    return name == "json"    ? render::json(report)
           : name == "html"  ? render::html(run, report)
           : name == "junit" ? render::junit(report, fail_on.severity)
                             : render::text(report, render::wants_colour(STDOUT_FILENO));
}

int report_on(const load::RunFolder& folder, const ReportFormat& format) {
    const watch::Settings settings = settings_from_environment();
    render::Progress progress("collecting the logs");
    const model::Run run = collect(folder);
    progress.step("comparing the ranks' calls");
    const model::Report report = rules::analyse(run, settings.ignored);
    progress.step("writing the report");
    const std::string output = format.rendered(run, report);
    progress.finish();
    write_output(output);
    annotate(report);
    return format.fail_on.status_for(report);
}

}  // namespace rollcall::cli
