// Supervises the command. The watchdogs decide whether it hangs; this prints what they say and carries it out.
#include "launch/run.h"

#include <spdlog/fmt/chrono.h>
#include <spdlog/spdlog.h>
#include <sys/wait.h>

#include <random>

#include "launch/child.h"
#include "load/kept_lines.h"
#include "load/load.h"
#include "load/runs.h"
#include "render/progress.h"
#include "render/terminal.h"
#include "render/text.h"
#include "watch/host.h"
#include "watch/keeper.h"

namespace rollcall::launch {
namespace {

namespace fs = std::filesystem;
using load::Order;
using load::RunFolder;

constexpr int hung_status = 124;
constexpr int not_executable_status = 126;
constexpr int not_found_status = 127;
constexpr int signal_status = 128;

std::string new_name() {
    const std::time_t now = std::time(nullptr);
    std::tm local{};
    localtime_r(&now, &local);
    // Jobs on several hosts may start in one second with one pid.
    return fmt::format("{:%Y%m%d-%H%M%S}-{:06x}", local, std::random_device()() >> 8U);
}

// The run's folder. If it cannot be written, at the start or later, a spare one on this host takes its place.
class Folders {
  public:
    explicit Folders(const fs::path& runs)
        : current(fs::absolute(runs).lexically_normal() / new_name()), spare(current) {
        std::error_code no_temporary;
        const fs::path temporary = fs::temp_directory_path(no_temporary);
        spare = RunFolder(fs::absolute(no_temporary ? "/tmp" : temporary) /
                          ("rollcall-" + current.path().filename().string()));
        try {
            current.create();
        } catch (const std::system_error& error) {
            if (claim_spare()) {
                use_spare(error.what());
            } else {
                usable = false;
            }
        }
    }

    // Prints what the watchdogs have to say.
    void relay() {
        if (current.path() != spare.path() && spare.exists() && claim_spare()) {
            spare.copy_finished_logs(current);
            use_spare("cannot write " + current.path().string() + " any more");
        }
        const std::string all = current.read(RunFolder::notices);
        if (all.size() > printed_) std::fputs(all.c_str() + printed_, stderr);
        printed_ = all.size();
    }

    RunFolder current;
    RunFolder spare;
    bool usable = true;

  private:
    // It is in a temporary folder, where someone else may have taken the name.
    [[nodiscard]] bool claim_spare() const {
        try {
            spare.create();
            return true;
        } catch (const std::system_error&) {
            return false;
        }
    }

    void use_spare(const std::string& why) {
        spdlog::warn("{}; using {} instead, which other hosts may not see", render::printable(why),
                     render::printable(spare.path().string()));
        current = spare;
        printed_ = 0;
    }

    std::size_t printed_ = 0;
};

bool uses_mpi(const RunFolder& folder) {
    const model::Run run = load::load_run(folder, watch::call_the_roll(folder, Order::full));
    return std::ranges::any_of(run.jobs, [](const model::Job& job) {
        return job.size() > 1 || std::ranges::any_of(job.processes, &model::Process::uses_mpi);
    });
}

void end_job(Child& child, const RunFolder& folder, std::optional<int> signal) {
    child.end(signal);
    try {
        folder.write(RunFolder::overdue, {});
    } catch (const std::system_error& error) {
        spdlog::warn("{}", render::printable(error.what()));
    }
}

// Returns the exit status.
int supervise(Child& child, Folders& folders) {
    const RunFolder& folder = folders.current;
    while (true) {
        const std::optional<Child::Interruption> interruption = child.wait(std::chrono::milliseconds(200));
        folders.relay();
        // A serial program has had the Ctrl-C too, and may take it to mean "skip this file".
        const bool programs_own =
            interruption && interruption->reached_child && interruption->signal == SIGINT && !uses_mpi(folder);
        if (interruption && !programs_own) {
            watch::call_the_roll(folder, Order::interrupt);
            end_job(child, folder, interruption->reached_child ? std::nullopt : std::optional(interruption->signal));
            return signal_status + interruption->signal;
        }
        if (folder.current_call().order == Order::abort) {
            child.end(SIGTERM, Child::Patience::none);
            return hung_status;
        }
        const std::optional<int> status = child.status();
        if (!status && child.lost_an_orphan()) watch::revive_watchdogs(folder);
        if (!status) continue;
        if (WIFEXITED(*status)) return WEXITSTATUS(*status);
        // A launcher that is killed leaves its ranks behind.
        if (!folder.nodes().empty()) child.wait(std::chrono::milliseconds(100));
        if (!folder.nodes().empty()) watch::call_the_roll(folder, Order::interrupt);
        end_job(child, folder, std::nullopt);
        return signal_status + WTERMSIG(*status);
    }
}

}  // namespace

RunResult run(RunRequest request) {
    Variables variables = loading_variables(request.with_connector);
    Folders folders(request.folder);
    const RunFolder& folder = folders.current;
    if (folders.usable) {
        variables["ROLLCALL_RUN"] = folder.path();
        variables["ROLLCALL_RUN_HOST"] = watch::this_host();
        variables["ROLLCALL_RUN_SPARE"] = folders.spare.path();
    } else {
        // The watchdogs then complain of it, and report for themselves.
        variables["ROLLCALL_DIR"] = folder.path().parent_path();
    }
    variables["ROLLCALL_RUN_COLOUR"] = request.settings.colour ? "1" : "0";
    forward_to_other_hosts(variables);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);

    std::optional<Child> child;
    try {
        child.emplace(request.command);
    } catch (const std::system_error& error) {
        spdlog::error("{}", render::printable(error.what()));
        if (folders.usable) fs::remove_all(folder.path());
        return {error.code() == std::errc::no_such_file_or_directory ? not_found_status : not_executable_status};
    }
    const int status = supervise(*child, folders);
    child->wait_for_watchdogs();
    if (!folders.usable) return {status};
    folders.relay();
    render::Progress progress("collecting the logs");
    const load::RollCall call = watch::call_the_roll(folder, Order::full);
    progress.step("comparing the ranks' calls");
    const model::Run logs = load::load_run(folder, call);
    const model::Report report = rules::analyse(logs, request.settings.ignored);
    if (status == 0 && request.settings.discards(report)) {
        load::remove_run(folder);
        return {status, report};
    }
    progress.step("keeping the source lines");
    load::keep_lines(folder, "run", logs);
    progress.finish();
    try {
        folder.write(RunFolder::report, render::text(report));
        load::close_run(folder, status == 0 && !report.reaches(model::Severity::warning));
    } catch (const std::system_error& error) {
        spdlog::warn("{}", render::printable(error.what()));
    }
    // Open MPI leaves its last line unfinished.
    if (status != 0 && report.reaches(model::Severity::warning)) std::fputs("\n", stderr);
    return {status, report};
}

}  // namespace rollcall::launch
