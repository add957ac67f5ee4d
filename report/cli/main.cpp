// The rollcall command.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "cli/commands.h"
#include "render/terminal.h"
#include "watch/watchdog.h"

namespace rollcall::cli {
namespace {

int run_command(int argc, char** argv) {
    // Not for users: the recorder starts it.
    if (argc == 5 && argv[1] == std::string_view("watch")) {
        std::signal(SIGPIPE, SIG_IGN);
        watch::run_watchdog(argv[2], argv[3], argv[4]);
        return 0;
    }
    CLI::App app("rollcall says why an MPI or parallel HDF5 job hangs, and at which of your lines.", "rollcall");
    app.set_version_flag("--version", "rollcall " ROLLCALL_VERSION);
    app.require_subcommand(0, 1);
    app.footer("Examples:\n  rollcall run -- mpirun -n 4 ./solver\n  rollcall report");
    int status = 0;
    add_run(app, status);
    add_report(app, status);
    try {
        char** dashes = std::find(argv, argv + argc, std::string_view("--"));
        if (dashes != argv + argc) words_after_dashes.emplace(dashes + 1, argv + argc);
        app.parse(static_cast<int>(dashes - argv), argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        const std::string command =
            app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
        throw std::invalid_argument(fmt::format("{} (see `rollcall {}--help`)", error.what(), command));
    }
    if (!app.get_subcommands().empty()) return status;
    std::fputs(app.help().c_str(), stderr);
    return failure_status;
}

}  // namespace
}  // namespace rollcall::cli

int main(int argc, char** argv) {
    try {
        spdlog::set_default_logger(spdlog::stderr_logger_st("rollcall"));
        spdlog::set_pattern("rollcall: %v");
        return rollcall::cli::run_command(argc, argv);
    } catch (const std::exception& error) {
        spdlog::error("{}", rollcall::render::printable(error.what()));
        return rollcall::cli::failure_status;
    }
}
