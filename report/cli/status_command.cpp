// `rollcall status`
#include <unistd.h>

#include <thread>

#include "cli/options.h"
#include "load/runs.h"
#include "render/progress.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::cli {
namespace {

struct StatusOptions {
    std::string folder;
    bool watch = false;
    std::chrono::milliseconds interval = std::chrono::seconds(2);
};

struct Look {
    std::string text;
    bool over;
};

Look look_at(const load::RunFolder& folder, const watch::Settings& settings) {
    const render::Progress progress("calling the roll");
    // Read first, so that the last look is taken after the end.
    const bool ended = folder.has(load::RunFolder::ended);
    if (!folder.exists()) throw std::runtime_error("the run " + folder.path().string() + " has been removed");
    const model::Run run = collect(folder);
    if (run.jobs.empty() && !ended) return {"rollcall: no MPI or HDF5 call has been recorded yet\n", false};
    const model::Report report = rules::analyse(run, settings.ignored);
    // Nothing marks the end of a run that was killed outright.
    const bool over = ended || (run.ending != model::Ending::none && folder.nodes().empty());
    const bool colour = render::wants_colour(STDOUT_FILENO);
    // The waits of a job that has gone wrong are only its hang.
    const std::string waits = report.reaches(model::Severity::warning) ? "" : render::times_text(report, colour);
    return {render::text(report, colour) + waits + (over ? "The run has ended.\n" : ""), over};
}

int status(const StatusOptions& options) {
    const watch::Settings settings = settings_from_environment();
    const load::RunFolder folder = load::find_run(options.folder);
    const bool redraws = options.watch && render::is_terminal(STDOUT_FILENO);
    while (true) {
        const Look look = look_at(folder, settings);
        write_output((redraws ? "\033[H\033[2J" : "") + look.text);
        if (look.over || !options.watch) return 0;
        if (!redraws) write_output("\n");
        std::this_thread::sleep_for(options.interval);
    }
}

}  // namespace

Command status_command() {
    const auto options = std::make_shared<StatusOptions>();
    return {.name = "status",
            .usage = "[D] [options]",
            .summary = "Show where the ranks of a running job are now",
            .options = {folder_operand(options->folder),
                        {"--watch", "", "Keep looking until the run ends",
                         [options](const std::string&) { options->watch = true; }},
                        {"--interval", "T", "Watch, with this time between looks (default 2 s)",
                         [options](const std::string& text) {
                             options->interval = watch::parse_duration(text);
                             options->watch = true;
                         }},
                        ignore_option()},
            .examples = {"rollcall status --watch", "rollcall status /scratch/rollcall-logs"},
            .run = [options](const Words&) { return status(*options); }};
}

}  // namespace rollcall::cli
