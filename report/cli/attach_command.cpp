// `rollcall attach`
#include <charconv>

#include "attach/attach.h"
#include "cli/formats.h"

namespace rollcall::cli {
namespace {

struct AttachOptions {
    attach::Request request;
    ReportFormat format;

    void aim_at(const decltype(request.target)& target) {
        if (request.target.index() != 0) throw std::invalid_argument("give one job only: a PID, or --slurm JOB");
        request.target = target;
    }
};

pid_t parse_pid(const std::string& text) {
    pid_t pid = 0;
    const char* end = text.data() + text.size();
    if (std::from_chars(text.data(), end, pid).ptr != end || pid <= 0)
        throw std::invalid_argument("'" + text + "' is not a process id; `pgrep -n PROGRAM` gives one");
    return pid;
}

int attach_to_job(const AttachOptions& options) {
    if (options.request.target.index() == 0)
        throw std::invalid_argument("give the PID of the job's launcher or of any rank, or --slurm JOB");
    const auto found = attach::attach(options.request);
    if (const auto* folder = std::get_if<std::filesystem::path>(&found))
        return report_on(load::RunFolder(*folder), options.format);
    const auto& report = std::get<model::Report>(found);
    write_output(options.format.rendered({}, report));
    annotate(report);
    return options.format.fail_on.status_for(report);
}

}  // namespace

Command attach_command() {
    const auto options = std::make_shared<AttachOptions>();
    return {
        .name = "attach",
        .usage = "PID | --slurm JOB[.STEP] [options]",
        .summary = "Show where the ranks are in a job that was started without rollcall",
        .options = {{"PID", "", "The job's launcher, or any of its ranks",
                     [options](const std::string& text) { options->aim_at(parse_pid(text)); }},
                    {"--slurm", "JOB[.STEP]", "A Slurm job, whose nodes are reached by srun --overlap",
                     [options](const std::string& text) { options->aim_at(attach::SlurmStep::parse(text)); }},
                    {"--duration", "T", "Watch the ranks for this long (default 1.5 s)",
                     [options](const std::string& text) { options->request.duration = watch::parse_duration(text); }},
                    {"--stacks", "", "Read the stacks even if the job has rollcall's logs",
                     [options](const std::string&) { options->request.stacks_only = true; }},
                    options->format.option(),
                    options->format.fail_on.option()},
        .examples = {"rollcall attach $(pgrep -n solver)", "rollcall attach --slurm 4711",
                     "rollcall attach --slurm 4711.0 --format html > hang.html"},
        .run = [options](const Words&) { return attach_to_job(*options); }};
}

}  // namespace rollcall::cli
