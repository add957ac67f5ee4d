// `rollcall log`
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "cli/options.h"
#include "load/runs.h"
#include "model/words.h"
#include "render/cohorts.h"
#include "render/log.h"
#include "render/progress.h"
#include "render/terminal.h"

namespace rollcall::cli {
namespace {

using model::Rank;

constexpr std::size_t most_columns = 8;
constexpr std::size_t most_chosen_for_user = 3;

struct LogOptions {
    std::string folder;
    std::vector<Rank> ranks;
    int job = 0;
    int process = 0;
    bool all = false;
};

// -1 unless it is all digits.
int number_in(std::string_view text) {
    int number = -1;
    return std::from_chars(text.data(), text.data() + text.size(), number).ptr == text.data() + text.size() ? number
                                                                                                            : -1;
}

int parse_positive(const std::string& text) {
    if (number_in(text) < 1) throw std::invalid_argument("'" + text + "' is not a number from 1");
    return number_in(text);
}

void add_ranks(std::vector<Rank>& ranks, const std::string& text) {
    const std::string list = watch::normalized(text);
    for (std::size_t start = 0; start <= list.size();) {
        const std::string part = list.substr(start, list.find(',', start) - start);
        start += part.size() + 1;
        const Rank first = number_in(part.substr(0, part.find('-')));
        const Rank last = number_in(part.substr(part.find('-') + 1));
        if (first < 0 || last < first) throw std::invalid_argument("'" + text + "' is not ranks such as 3 or 0-2,7");
        for (std::int64_t rank = first; rank <= last; ++rank) {
            if (std::ranges::find(ranks, rank) == ranks.end()) ranks.push_back(static_cast<Rank>(rank));
            if (ranks.size() > most_columns)
                throw std::invalid_argument(fmt::format("at most {} ranks fit side by side", most_columns));
        }
    }
}

std::size_t terminal_columns() {
    winsize size{};
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

std::vector<render::Cohort> cohorts_for(const LogOptions& options, const model::Job& job, const model::Report& report) {
    std::vector<render::Cohort> cohorts;
    if (options.process > 0) {
        const auto found = std::ranges::find(job.processes, options.process,
                                             [](const model::Process& process) { return process.pid; });
        if (found == job.processes.end())
            throw std::runtime_error(fmt::format("there is no log of process {}", options.process));
        cohorts.push_back({model::RankSet(found->rank), &*found});
    }
    for (const Rank rank : options.ranks) {
        if (rank >= job.size())
            throw std::invalid_argument(
                fmt::format("there is no rank {}: the job has {}", rank, model::RankSet::first(job.size()).words()));
        if (job.rank(rank) == nullptr) throw std::runtime_error(fmt::format("there is no log of rank {}", rank));
        cohorts.push_back({model::RankSet(rank), job.rank(rank)});
    }
    return cohorts.empty() ? render::cohorts(job, report, most_chosen_for_user) : cohorts;
}

int log(const LogOptions& options) {
    const watch::Settings settings = settings_from_environment();
    render::Progress progress("collecting the logs");
    const model::Run run = collect(load::find_run(options.folder));
    if (run.jobs.empty()) throw std::runtime_error("no MPI or HDF5 call was recorded in " + run.folder);
    if (options.job > std::ssize(run.jobs))
        throw std::invalid_argument(
            fmt::format("there is no job {}: the run has {}", options.job, model::counted(run.jobs.size(), "job")));
    progress.step("comparing the ranks' calls");
    const model::Report report = rules::analyse(run, settings.ignored);
    const model::Job& job = options.job > 0 ? run.jobs[options.job - 1] : render::job_in_question(run, report);
    std::string text;
    if (run.jobs.size() > 1) {
        text = fmt::format("Job {} of {} ({}); --job picks another.\n",
                           std::ranges::find(run.jobs, job.key(), &model::Job::key) - run.jobs.begin() + 1,
                           run.jobs.size(), render::printable(job.processes.front().program));
    }
    text +=
        render::log(job, cohorts_for(options, job, report),
                    {.all = options.all, .colour = render::wants_colour(STDOUT_FILENO), .columns = terminal_columns()});
    progress.finish();
    write_output(text);
    return 0;
}

}  // namespace

Command log_command() {
    const auto options = std::make_shared<LogOptions>();
    return {
        .name = "log",
        .usage = "[D] [--rank N...] [options]",
        .summary = "List one rank's calls, or several ranks' side by side",
        .options = {folder_operand(options->folder),
                    {"--rank", "N",
                     "The ranks to show: 3, or 0-2,7; may be repeated (default: one of each group that behaved alike)",
                     [options](const std::string& text) { add_ranks(options->ranks, text); }},
                    {"--all", "", "Show every call that was kept: do not fold loops, nor cut to the first difference",
                     [options](const std::string&) { options->all = true; }},
                    {"--job", "N", "Which of the run's jobs, from 1 (default: the one with the first finding)",
                     [options](const std::string& text) { options->job = parse_positive(text); }},
                    {"--process", "PID", "Show a process that is no rank, such as a forked worker",
                     [options](const std::string& text) { options->process = parse_positive(text); }}},
        .examples = {"rollcall log --rank 0,1", "rollcall log /scratch/rollcall-logs --rank 3 --all"},
        .run = [options](const Words&) { return log(*options); }};
}

}  // namespace rollcall::cli
