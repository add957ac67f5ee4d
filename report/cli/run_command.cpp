// `rollcall run`
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <fstream>

#include "cli/commands.h"
#include "format/settings.h"
#include "launch/run.h"
#include "render/json.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::cli {
namespace {

struct Options {
    launch::RunRequest request;
    std::string folder = format::default_folder;
    std::string json;
    std::optional<model::Severity> fail_on;
};

// The watchdogs read the variable, so an option only sets it.
CLI::Option* add_setting(CLI::App& command, const char* option, const char* variable, const std::string& help) {
    return command.add_option_function<std::string>(
        option, [variable](const std::string& value) { setenv(variable, value.c_str(), 1); },
        help + " [" + variable + "]");
}

// Before the job, not after it has run for a day.
void check_writable(const std::filesystem::path& file) {
    const std::filesystem::path folder = file.has_parent_path() ? file.parent_path() : ".";
    errno = EISDIR;
    if (is_directory(file) || access((exists(file) ? file : folder).c_str(), W_OK) != 0) {
        throw std::system_error(errno, std::generic_category(), "--json: cannot write " + file.string());
    }
}

int run(Options& options) {
    watch::Settings& settings = options.request.settings = watch::Settings::from_environment();
    settings.colour = render::wants_colour(STDERR_FILENO);
    options.request.folder = options.folder;
    if (!options.json.empty()) check_writable(options.json);
    const launch::RunResult result = launch::run(options.request);
    if (!result.report) return result.status;

    const model::Report& report = *result.report;
    if (!settings.quiet || report.reaches(model::Severity::warning))
        std::fputs(render::text(report, settings.colour).c_str(), stderr);
    if (!options.json.empty() && !(std::ofstream(options.json) << render::json(report) << std::flush)) {
        spdlog::error("--json: cannot write {}: {}", render::printable(options.json),
                      std::generic_category().message(errno));
        if (result.status == 0) return failure_status;
    }
    return result.status != 0 ? result.status : status_for(report, options.fail_on);
}

}  // namespace

void add_run(CLI::App& app, int& status) {
    const auto options = std::make_shared<Options>();
    CLI::App& command = *app.add_subcommand("run", "Run -- COMMAND... with rollcall loaded, and report on it");
    add_setting(command, "--timeout", "ROLLCALL_TIMEOUT",
                "Report a call that has not returned after T: 30, 1.5s, 2m, 1h (default 60 s)")
        ->type_name("T")
        ->check(accepted_by(watch::parse_duration));
    add_setting(command, "--on-hang", "ROLLCALL_ON_HANG",
                "report (default), abort-deadlock (end the job only on proof) or abort")
        ->type_name("A")
        ->check(accepted_by(watch::parse_on_hang));
    command.add_option("--dir", options->folder, "Where runs are kept (default rollcall-logs)")
        ->type_name("D")
        ->envname("ROLLCALL_DIR");
    command.add_option("--json", options->json, "Also write the final report as JSON")->type_name("F");
    add_fail_on(command, options->fail_on);
    add_ignore(command);
    command.add_flag("--vol", options->request.with_connector,
                     "Also load the HDF5 connector, if the program's HDF5 can take it");
    command.add_flag_callback(
        "-q,--quiet", [] { setenv("ROLLCALL_QUIET", "1", 1); }, "Print nothing for a clean run [ROLLCALL_QUIET]");
    command.prefix_command();
    command.footer(
        "Examples:\n  rollcall run -- mpirun -n 4 ./solver\n  rollcall run --timeout 5m --on-hang abort -- srun python "
        "train.py");
    command.callback([options, &status, &command] {
        options->request.command = command_of(command);
        status = run(*options);
    });
}

}  // namespace rollcall::cli
