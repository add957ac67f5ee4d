// The rollcall command.
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>

#include "attach/attach.h"
#include "cli/options.h"
#include "render/terminal.h"
#include "watch/watchdog.h"

namespace rollcall::cli {
namespace {

int carry_out(const Words& words) {
    // Four commands are not for users. The recorder starts this one.
    if (words.size() == 4 && words[0] == "watch") {
        std::signal(SIGPIPE, SIG_IGN);
        watch::run_watchdog(words[1], words[2], words[3]);
        return 0;
    }
    const std::vector<Command> commands{run_command(), attach_command(),  status_command(), report_command(),
                                        log_command(), explain_command(), doctor_command()};
    if (words == Words{"man-page"}) {
        write_output(man_page(commands));
    } else if (words.size() == 5 && words[0] == "attach-node") {
        write_output(attach::serve_node({words.begin() + 1, words.end()}));
    } else if (words.size() > 1 && words[0] == "complete") {
        write_output(completions(commands, {words.begin() + 1, words.end()}));
    } else {
        return dispatch(commands, words);
    }
    return 0;
}

}  // namespace
}  // namespace rollcall::cli

int main(int argc, char** argv) {
    try {
        spdlog::set_default_logger(spdlog::stderr_logger_st("rollcall"));
        spdlog::set_pattern("rollcall: %v");
        return rollcall::cli::carry_out({argv + 1, argv + argc});
    } catch (const std::exception& error) {
        spdlog::error("{}", rollcall::render::printable(error.what()));
        return rollcall::cli::failure_status;
    }
}
