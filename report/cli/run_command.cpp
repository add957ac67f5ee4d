// `rollcall run`
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>

#include "cli/options.h"
#include "format/settings.h"
#include "launch/run.h"
#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::cli {
namespace {

struct RunOptions {
    launch::RunRequest request;
    std::string folder = default_folder();
    std::string json;
    Threshold fail_on;
};

// The watchdogs read the variable, so an option only sets it.
template <class Parse>
auto setter(const char* variable, Parse check) {
    return [variable, check](const std::string& value) {
        check(value);
        setenv(variable, value.c_str(), 1);
    };
}

// Before the job, not after it has run for a day.
void check_writable(const std::filesystem::path& file) {
    const std::filesystem::path folder = file.has_parent_path() ? file.parent_path() : ".";
    errno = EISDIR;
    if (is_directory(file) || access((exists(file) ? file : folder).c_str(), W_OK) != 0) {
        throw std::system_error(errno, std::generic_category(), "--json: cannot write " + file.string());
    }
}

int run(RunOptions& options) {
    watch::Settings& settings = options.request.settings = settings_from_environment();
    settings.colour = render::wants_colour(STDERR_FILENO);
    options.request.folder = options.folder;
    if (!options.json.empty()) check_writable(options.json);
    const launch::RunResult result = launch::run(options.request);
    if (!result.report) return result.status;

    const model::Report& report = *result.report;
    if (!settings.quiet || report.reaches(model::Severity::warning))
        std::fputs(render::text(report, settings.colour).c_str(), stderr);
    annotate(report);
    if (!options.json.empty() && !(std::ofstream(options.json) << render::json(report) << std::flush)) {
        spdlog::error("--json: cannot write {}: {}", render::printable(options.json),
                      std::generic_category().message(errno));
        if (result.status == 0) return failure_status;
    }
    return result.status != 0 ? result.status : options.fail_on.status_for(report);
}

}  // namespace

Command run_command() {
    const auto options = std::make_shared<RunOptions>();
    return {
        .name = "run",
        .usage = "[options] -- COMMAND...",
        .summary = "Run a job with rollcall loaded, and report on it",
        .options = {{"--timeout", "T",
                     "Report a call that has not returned after T: 30, 1.5s, 1h30m, 1:30:00 (default 60 s). A proved "
                     "fault does not wait for it",
                     setter("ROLLCALL_TIMEOUT", watch::parse_duration)},
                    {"--on-hang",
                     "A",
                     "report (default: the job goes on), abort-deadlock (end it only on proof) or abort",
                     setter("ROLLCALL_ON_HANG", watch::parse_on_hang),
                     {"report", "abort-deadlock", "abort"}},
                    {"--dir", "D", "Where runs are kept (default rollcall-logs)",
                     [options](const std::string& text) { options->folder = format::expand_home(text); }},
                    {"--json", "F", "Also write the final report as JSON",
                     [options](const std::string& text) { options->json = format::expand_home(text); }},
                    options->fail_on.option(),
                    ignore_option(),
                    {"--vol", "", "Also load the HDF5 connector, if the program's HDF5 can take it",
                     [options](const std::string&) { options->request.with_connector = true; }},
                    {"--thorough", "", "Also check buffers, one-sided accesses and races, at some cost in speed",
                     [](const std::string&) { setenv("ROLLCALL_THOROUGH", "1", 1); }},
                    {"--quiet",
                     "",
                     "Print nothing for a clean run",
                     [](const std::string&) { setenv("ROLLCALL_QUIET", "1", 1); },
                     {},
                     "-q"}},
        .examples = {"rollcall run -- mpirun -n 4 ./solver",
                     "rollcall run --timeout 5m --on-hang abort -- srun python train.py",
                     "rollcall run --quiet --on-hang abort --fail-on warning -- ctest"},
        .run =
            [options](const Words& job) {
                options->request.command = job;
                return run(*options);
            },
        .takes_job = true};
}

}  // namespace rollcall::cli
