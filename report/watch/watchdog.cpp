// The watchdog's loop.
#include "watch/watchdog.h"

#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <csignal>
#include <thread>

#include "common/pid_namespace.h"
#include "format/settings.h"
#include "load/runs.h"
#include "model/process.h"
#include "render/terminal.h"
#include "watch/host.h"
#include "watch/keeper.h"
#include "watch/reporter.h"

namespace rollcall::watch {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;
using load::Order;

constexpr Milliseconds tick{100};
// The one thing that a healthy job asks of the shared file system: each host reads one small file this often.
constexpr Milliseconds call_period{400};
constexpr Milliseconds between_judgements{700};
constexpr int most_vanishings = 16;

// A launcher's name for a job can recur, and the folder of the earlier job must be left as it is.
fs::path unused_folder(const fs::path& wanted, const Settings& settings) {
    fs::path path = wanted;
    for (int number = 2; !settings.under_run && load::RunFolder(path).has(load::RunFolder::ended); ++number) {
        path = fmt::format("{}.{}", wanted.string(), number);
    }
    return path;
}

// What a watchdog goes by. It is noted beside the live logs, so that one that replaces it answers in its place.
struct Identity {
    std::string name;
    fs::path run_folder;

    static Identity inherit_or(const Identity& fresh, const fs::path& local_folder) {
        const load::SharedFolder local(local_folder);
        const std::string note = local.read("identity");
        if (const std::size_t line = note.find('\n'); line != std::string::npos)
            return {note.substr(0, line), note.substr(line + 1)};
        try {
            local.write("identity", fresh.name + "\n" + fresh.run_folder.string());
        } catch (const std::system_error&) {
            // The ranks complain of a full disk.
        }
        return fresh;
    }
};

// Some state of this host's processes as its latest snapshot shows it, and the first roll call that it can be seen by.
struct Shown {
    std::uint64_t state = 0;
    std::uint64_t since = 0;

    void update(std::uint64_t now, std::uint64_t call) {
        // The numbers start again in a folder that was made again.
        if (now != state || call < since) *this = {now, call};
    }
};

class Watchdog {
  public:
    Watchdog(const fs::path& local_folder, const fs::path& run_folder, const std::string& job)
        : settings_(Settings::from_environment(complaints_)),
          identity_(Identity::inherit_or({fmt::format("{}.{}.{:x}.{}", job, this_host(), own_pid_namespace(), getpid()),
                                          unused_folder(run_folder, settings_)},
                                         local_folder)),
          node_{identity_.name, this_host(), local_folder},
          folder_(identity_.run_folder),
          host_(local_folder),
          reporter_(folder_, node_, settings_, [this] { watch(Milliseconds(10)); }) {
        if (!settings_.under_run) settings_.colour = render::wants_colour(STDERR_FILENO);
        host_.scan();
    }

    void run() {
        for (bool over = false; !over;) {
            say_why_folder_was_left();
            // With nowhere at all to write, it only stays to clean up.
            if (failures_ > 1) {
                host_.wait(format::bell_descriptor, tick);
                for (auto& [name, process] : host_.processes) process.answer();
                over = host_.all_gone() && host_.dissolve();
                continue;
            }
            with_folder([&] {
                if (!joined_) join();
                watch(tick);
                say_why_folder_was_left();
                if (!host_.all_gone()) act();
                over = host_.all_gone() && finish();
            });
        }
        for (auto& [name, process] : host_.processes) process.answer();
    }

  private:
    void join() {
        folder_.create();
        folder_.announce(node_);
        joined_ = true;
        if (settings_.under_run) folder_.create_once(node_.job_name() + load::RunFolder::began);
        if (complaints_.empty() || !folder_.create_once("complained")) return;
        for (const std::string& complaint : complaints_)
            spdlog::warn("{}; the default is used", render::printable(complaint));
    }

    // A folder that has vanished is made again. One that cannot be written gives way to one on this host.
    template <class Work>
    void with_folder(Work work) {
        try {
            return work();
        } catch (const std::system_error& error) {
            call_ = {};
            published_ = judged_ = 0;
            published_final_ = last_host_ = false;
            joined_ = false;
            if (const auto now = Clock::now(); now - std::exchange(failed_at_, now) > std::chrono::minutes(1))
                vanishings_ = 0;
            if (error.code() == std::errc::no_such_file_or_directory && ++vanishings_ < most_vanishings) return;
            if (++failures_ > 1) return;
            leave_folder(error.what());
        }
    }

    void leave_folder(const std::string& why) {
        folder_.withdraw(node_);
        // `rollcall run` looks in its spare folder, and says so itself.
        if (!settings_.spare_folder.empty() && settings_.run_host == node_.host) {
            folder_ = load::RunFolder(std::exchange(settings_.spare_folder, {}));
            --failures_;
            return;
        }
        unsaid_ = why;
        folder_ = load::RunFolder(node_.local_folder / "run");
        settings_.under_run = false;
    }

    // Once for the job, by the host of its first rank, which need not be the first to start there.
    void say_why_folder_was_left() {
        const auto speaks = [](const Watched& process) {
            return process.header() != nullptr && process.header()->launcher_rank <= 0;
        };
        if (unsaid_.empty() || settings_.only_faults || !host_.any(speaks)) return;
        spdlog::warn("{}; the logs will not be kept, and each host reports for itself",
                     render::printable(std::exchange(unsaid_, {})));
    }

    // Observes the processes, and answers any new roll call.
    void watch(Milliseconds longest) {
        const bool rang = host_.wait(format::bell_descriptor, longest);
        const Clock::time_point now = Clock::now();
        if (const auto elapsed = std::chrono::floor<Milliseconds>(now - observed_at_); elapsed >= tick / 2) {
            observed_at_ += elapsed;
            // A long gap means that we were stopped too, along with the job.
            for (auto& [name, process] : host_.processes)
                process.observe(std::min(elapsed, 5 * tick), settings_.timeout);
        }
        if (rang || now - called_at_ >= call_period) answer_call();
    }

    void answer_call() {
        called_at_ = Clock::now();
        if (call_.ends_job()) return;
        call_ = folder_.current_call();
        if (call_.order == Order::missing)
            throw std::system_error(ENOENT, std::generic_category(), "cannot read " + folder_.path().string());
        if (call_.ends_job()) ending_since_ = called_at_;
        if (call_.number != published_ && call_.order != Order::none && !published_final_)
            publish(call_.order == Order::interrupt);
    }

    void publish(bool final) {
        // Another host may have made a vanished folder again before we noticed.
        if (!folder_.knows(node_)) folder_.announce(node_);
        // A last snapshot is published unasked, perhaps after the present call has been judged.
        const std::uint64_t seen_by = call_.number + (final ? 1 : 0);
        shown_stall_.update(stall_state(), seen_by);
        shown_milestone_.update(milestone_state(), seen_by);
        folder_.write(folder_.log_of(node_.name).filename(), host_.snapshot(call_.owed_since(published_), final));
        published_ = call_.number;
        published_final_ = final;
    }

    // Every host meets a stall or a milestone at about the same time, and one judgement serves them all.
    [[nodiscard]] bool covered(Subject subject, const Shown& shown, std::uint64_t state) const {
        return state == shown.state && reporter_.has_judged(subject, shown.since);
    }

    // Changes whenever a process comes, asks for a report, finalizes or goes.
    [[nodiscard]] std::uint64_t milestone_state() const {
        std::uint64_t state = host_.processes.size();
        for (const auto& [name, process] : host_.processes) {
            if (const format::Header* header = process.header())
                state = mix(mix(state, header->requests), static_cast<std::uint64_t>(header->stage));
            state = mix(state, process.gone() ? 1 : 0);
        }
        return state;
    }

    // False if it is to be tried again.
    bool reach(Milestone milestone) {
        if (settings_.under_run) return true;
        return (milestone != Milestone::last && covered(Subject::milestone, shown_milestone_, milestone_state())) ||
               reporter_.judge_milestone(milestone);
    }

    void act() {
        if (call_.ends_job()) return end_processes();
        // A process has come after all the others had gone.
        if (std::exchange(published_final_, false)) {
            last_host_ = false;
            folder_.announce(node_);
            publish(false);
        }
        judge_stalls();
        // A process that is exiting while others work need not wait for anything.
        const auto waits_for_report = [](const Watched& process) { return process.asks() && !process.gone(); };
        if (host_.any(waits_for_report)) {
            std::vector<Watched*> askers;
            for (auto& [name, process] : host_.processes) {
                if (waits_for_report(process)) askers.push_back(&process);
            }
            if (reach(Milestone::asked)) {
                for (Watched* asker : askers) asker->answer();
            }
        }
        if (host_.all_gone()) return;
        for (auto& [name, process] : host_.processes) {
            if (process.gone()) process.answer();
        }
        report_if_finalized();
    }

    // Changes whenever there is something new to judge; 0 if no call has stalled.
    [[nodiscard]] std::uint64_t stall_state() const {
        std::uint64_t state = 0;
        std::uint64_t gone = 0;
        for (const auto& [name, process] : host_.processes) {
            state += process.stall_state();
            gone += process.header() != nullptr && process.gone() ? 1 : 0;
        }
        return state == 0 ? 0 : state + gone;
    }

    void judge_stalls() {
        std::uint64_t cleared_ms = 0;
        for (const auto& [name, process] : host_.processes) {
            if (process.header() != nullptr) cleared_ms = std::max(cleared_ms, process.header()->observed.cleared_ms);
        }
        const bool timed_out = host_.any(&Watched::timed_out);
        if (std::exchange(timed_out_, timed_out) && !timed_out && cleared_ms > 0) reporter_.say_cleared(cleared_ms);
        const std::uint64_t state = stall_state();
        if (state == 0 || state == judged_ || Clock::now() - judged_at_ < between_judgements) return;
        if (!covered(timed_out ? Subject::timeout : Subject::stall, shown_stall_, state) &&
            !reporter_.judge_stall([this] { return host_.any(&Watched::timed_out); }))
            return;
        judged_ = state;
        judged_at_ = Clock::now();
        answer_call();
    }

    // Most programs exit straight after MPI_Finalize, and the report then covers their exit too.
    void report_if_finalized() {
        const auto unfinalized = [](const Watched& process) {
            return !process.gone() &&
                   (process.header() == nullptr || process.header()->stage != format::Stage::finalized ||
                    process.header()->observed.quiet_ms < model::settled_ms);
        };
        if (!reported_finalize_ && !host_.any(unfinalized)) reported_finalize_ = reach(Milestone::over_here);
    }

    // `rollcall run` ends the launcher first, which is quieter. This is for what that misses.
    void end_processes() {
        // An interrupted job may be writing a checkpoint. The longest wait is for a `run` that has been killed.
        const Milliseconds grace(call_.order == Order::interrupt ? 90'000 : settings_.under_run ? 1500 : 0);
        const Clock::time_point now = Clock::now();
        const bool terminates =
            !terminated_at_ && (now - ending_since_ >= grace || folder_.has(load::RunFolder::overdue));
        if (terminates) terminated_at_ = now;
        for (auto& [name, process] : host_.processes) {
            process.answer();
            if (terminates) process.signal(SIGTERM);
            if (terminated_at_ && now - *terminated_at_ > Milliseconds(1000)) process.signal(SIGKILL);
        }
    }

    bool finish() {
        answer_call();
        if (!call_.ends_job()) {
            if (!published_final_ || milestone_state() != shown_milestone_.state) publish(true);
            last_host_ = last_host_ || folder_.sign_off(node_);
            const bool left_early = host_.any([](const Watched& process) {
                return process.header() != nullptr && process.header()->stage != format::Stage::no_mpi &&
                       process.header()->stage != format::Stage::finalized;
            });
            // When all is well, the last host to finish reports for the job.
            if ((last_host_ || left_early) && !reach(last_host_ ? Milestone::last : Milestone::over_here)) return false;
        }
        if (!host_.dissolve()) return false;
        folder_.withdraw(node_);
        if (reporter_.discards_run()) discard_run();
        return true;
    }

    // A watchdog that has not left yet would make the folder again.
    void discard_run() const {
        for (const auto deadline = Clock::now() + Milliseconds(2000); Clock::now() < deadline;) {
            if (folder_.nodes().empty()) {
                load::remove_run(folder_);
                // The default folder of runs goes too if it is empty. One that the user has named is theirs.
                if (std::getenv("ROLLCALL_DIR") == nullptr) rmdir(folder_.path().parent_path().c_str());
                return;
            }
            std::this_thread::sleep_for(tick / 2);
        }
    }

    std::vector<std::string> complaints_;
    Settings settings_;
    Identity identity_;
    load::Node node_;
    load::RunFolder folder_;
    Host host_;
    Reporter reporter_;

    std::string unsaid_;
    load::RollCall call_;
    std::uint64_t published_ = 0;
    std::uint64_t judged_ = 0;
    Shown shown_stall_;
    Shown shown_milestone_;
    Clock::time_point observed_at_ = Clock::now();
    Clock::time_point called_at_;
    Clock::time_point judged_at_;
    Clock::time_point failed_at_;
    Clock::time_point ending_since_;
    std::optional<Clock::time_point> terminated_at_;
    int vanishings_ = 0;
    int failures_ = 0;
    bool joined_ = false;
    bool published_final_ = false;
    bool last_host_ = false;
    bool reported_finalize_ = false;
    bool timed_out_ = false;
};

// It must hold nothing of the rank's: an inherited socket would hide the rank's death from the launcher.
void detach_from_rank() {
    std::vector<int> inherited;
    for (const fs::directory_entry& entry : fs::directory_iterator("/proc/self/fd"))
        inherited.push_back(std::stoi(entry.path().filename()));
    for (const int descriptor : inherited) {
        if (descriptor > format::bell_descriptor) close(descriptor);
    }
    fs::current_path("/");
    // A scheduler signals every process of a job. The watchdog leaves when the ranks have, with their last snapshot.
    for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGUSR1, SIGUSR2, SIGXFSZ}) std::signal(number, SIG_IGN);
    std::signal(SIGCHLD, SIG_DFL);
    // One descriptor for each process on the host.
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

void run_watchdog(const fs::path& local_folder, const fs::path& run_folder, const std::string& job) {
    detach_from_rank();
    keep(local_folder, [&] { Watchdog(local_folder, run_folder, job).run(); });
}

}  // namespace rollcall::watch
