// Supervises the command. The watchdogs decide whether it hangs; this prints what they say and carries it out.
#include "launch/run.h"

#include <spdlog/fmt/chrono.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include "launch/child.h"
#include "load/load.h"
#include "render/terminal.h"
#include "render/text.h"
#include "watch/host.h"

namespace rollcall::launch {
namespace {

namespace fs = std::filesystem;
using load::Order;
using load::RunFolder;

constexpr int hung_status = 124;
constexpr int not_executable_status = 126;
constexpr int not_found_status = 127;
constexpr int signal_status = 128;

RunFolder make_folder(const fs::path& runs) {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    // With the host, since jobs on several may start in one second with one pid.
    const std::string name = fmt::format(
        "{:%Y%m%d-%H%M%S}-{:04x}", local,
        hash_text(watch::this_host(), mix(getpid(), std::chrono::steady_clock::now().time_since_epoch().count())) >>
            48U);
    try {
        RunFolder folder(fs::absolute(runs).lexically_normal() / name);
        folder.create();
        return folder;
    } catch (const std::system_error& error) {
        std::error_code no_temporary;
        const fs::path temporary = fs::temp_directory_path(no_temporary);
        RunFolder folder((no_temporary ? "/tmp" : temporary) / fmt::format("rollcall-logs-{}", geteuid()) / name);
        RunFolder(folder.path().parent_path()).create();
        RunFolder(folder.path().parent_path()).remove("started");
        folder.create();
        spdlog::warn("{}; using {} instead, which other hosts may not see", render::printable(error.what()),
                     render::printable(folder.path().string()));
        return folder;
    }
}

class Notices {
  public:
    explicit Notices(const RunFolder& folder) : folder_(folder) {}

    void relay() {
        const std::string all = folder_.read(RunFolder::notices);
        if (all.size() > printed_) std::fputs(all.c_str() + printed_, stderr);
        printed_ = all.size();
    }

  private:
    const RunFolder& folder_;
    std::size_t printed_ = 0;
};

// Returns the exit status.
int supervise(Child& child, const RunFolder& folder) {
    Notices notices(folder);
    while (true) {
        const std::optional<Child::Interruption> interruption = child.wait(std::chrono::milliseconds(200));
        notices.relay();
        if (interruption) {
            watch::call_the_roll(folder, Order::interrupt);
            child.end(interruption->reached_child ? std::nullopt : std::optional(interruption->signal));
            return signal_status + interruption->signal;
        }
        if (folder.current_call().order == Order::abort) {
            child.end(SIGTERM);
            return hung_status;
        }
        const std::optional<int> status = child.status();
        if (!status) continue;
        if (WIFEXITED(*status)) return WEXITSTATUS(*status);
        // A launcher that is killed leaves its ranks behind.
        if (!folder.nodes().empty()) child.wait(std::chrono::milliseconds(100));
        if (!folder.nodes().empty()) watch::call_the_roll(folder, Order::interrupt);
        child.end(std::nullopt);
        return signal_status + WTERMSIG(*status);
    }
}

}  // namespace

RunResult run(RunRequest request) {
    Variables variables = loading_variables(request.with_connector);
    const RunFolder folder = make_folder(request.folder);
    variables["ROLLCALL_RUN"] = folder.path();
    variables["ROLLCALL_RUN_COLOUR"] = request.settings.colour ? "1" : "0";
    forward_to_other_hosts(request.command, variables);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);

    std::optional<Child> child;
    try {
        child.emplace(request.command);
    } catch (const std::system_error& error) {
        spdlog::error("{}", render::printable(error.what()));
        fs::remove_all(folder.path());
        return {error.code() == std::errc::no_such_file_or_directory ? not_found_status : not_executable_status};
    }
    const int status = supervise(*child, folder);
    child->wait_for_watchdogs();
    watch::call_the_roll(folder, Order::full);
    const model::Report report = rules::analyse(load::load_run(folder), request.settings.ignored);
    try {
        folder.write(RunFolder::report, render::text(report));
        folder.close(status == 0 && !report.reaches(model::Severity::warning));
    } catch (const std::system_error& error) {
        spdlog::warn("{}", render::printable(error.what()));
    }
    return {status, report};
}

}  // namespace rollcall::launch
