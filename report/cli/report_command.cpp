// `rollcall report`
#include <unistd.h>

#include "cli/commands.h"
#include "load/load.h"
#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"
#include "watch/settings.h"

namespace rollcall::cli {
namespace {

struct Options {
    std::string folder;
    std::string format = "text";
    std::optional<model::Severity> fail_on;
};

int report(const Options& options) {
    const watch::Settings settings = watch::Settings::from_environment();
    const model::Run run = load::load_run(collect(options.folder));
    if (run.jobs.empty() && !run.damage.empty())
        throw std::runtime_error("cannot read the logs in " + run.folder + ": " + run.damage.front());
    const model::Report report = rules::analyse(run, settings.ignored);
    write_output(options.format == "json" ? render::json(report)
                                          : render::text(report, render::wants_colour(STDOUT_FILENO)));
    return status_for(report, options.fail_on);
}

}  // namespace

void add_report(CLI::App& app, int& status) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand("report", "Report on a run from its logs");
    add_folder(command, options->folder);
    command.add_option("--format", options->format, "text (default) or json")
        ->type_name("F")
        ->transform(CLI::IsMember({"text", "json"}, CLI::ignore_case));
    add_fail_on(command, options->fail_on);
    add_ignore(command);
    command.footer("Examples:\n  rollcall report\n  rollcall report rollcall-logs --format json");
    command.callback([options, &status] { status = report(*options); });
}

}  // namespace rollcall::cli
