// Finds the ranks, on this host or through Slurm, and chooses one job among them.
#include "attach/attach.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "attach/ranks.h"
#include "attach/refusal.h"
#include "attach/roll_report.h"
#include "attach/sampler.h"
#include "load/run_folder.h"
#include "render/progress.h"
#include "watch/host.h"

namespace rollcall::attach {
namespace {

struct Found {
    std::vector<HostSamples> hosts;
    std::string trouble = {};
    std::optional<std::string> job = {};  // if the target has settled which
    std::vector<std::string> other_jobs = {};
};

// A job with logs is left alone.
HostSamples sample_here(std::vector<SeenRank> ranks, const Request& request) {
    HostSamples host{.host = watch::this_host(), .ranks = std::move(ranks)};
    const bool has_logs = std::ranges::none_of(host.ranks, &std::string::empty, &SeenRank::run_folder);
    if (!host.ranks.empty() && (request.stacks_only || !has_logs)) take_samples(host, request.duration);
    return host;
}

// Keeps the ranks of one job: one that uses MPI, and of those the largest.
void choose_job(Found& found) {
    std::map<std::string, const SeenRank*> jobs;
    for (const HostSamples& host : found.hosts) {
        for (const SeenRank& rank : host.ranks) {
            const SeenRank*& speaker = jobs.try_emplace(rank.job, &rank).first->second;
            if (rank.has_mpi && !speaker->has_mpi) speaker = &rank;
        }
    }
    if (jobs.empty()) return;
    const auto weight = [](const auto& job) { return std::pair(job.second->has_mpi, job.second->ranks); };
    if (!found.job) {
        found.job = std::ranges::max_element(jobs, {}, weight)->first;
        for (const auto& [job, rank] : jobs) {
            if (job == found.job || !rank->has_mpi) continue;
            found.other_jobs.push_back(rank->slurm_step.empty()
                                           ? fmt::format("{} (`rollcall attach {}`)", rank->program, rank->pid)
                                           : fmt::format("{} (`rollcall attach --slurm {}.{}`)", rank->program,
                                                         rank->slurm_job, rank->slurm_step));
        }
    }
    for (HostSamples& host : found.hosts)
        std::erase_if(host.ranks, [&](const SeenRank& rank) { return rank.job != found.job; });
}

bool has_ranks(const Found& found) {
    return std::ranges::any_of(found.hosts, [](const HostSamples& host) { return !host.ranks.empty(); });
}

Found find_through_slurm(const SlurmStep& step, const Request& request, const std::optional<std::string>& job = {}) {
    const render::Progress progress("asking the job's nodes");
    NodesAnswer answer = ask_nodes(
        step, {std::to_string(request.duration.count()), request.stacks_only ? "stacks" : "logs"}, request.duration);
    Found found{.hosts = std::move(answer.hosts), .trouble = answer.trouble, .job = job};
    choose_job(found);
    if (!has_ranks(found)) {
        throw std::runtime_error(fmt::format("no rank is running in Slurm {} {}{}{}; `squeue --steps` lists what is",
                                             step.step.empty() ? "job" : "step", step.job, step.step.empty() ? "" : ".",
                                             step.step));
    }
    if (found.trouble.empty() && !step.step.empty())
        found.trouble = "It may also be in another step, as under mpirun: try --slurm " + step.job + ".";
    return found;
}

// For a launcher whose ranks are not its own descendants.
Found find_elsewhere(const Processes& processes, pid_t pid, const Request& request) {
    for (const pid_t srun : processes.family(pid)) {
        if (process_name(srun) != "srun") continue;
        if (const std::optional<SlurmStep> step = step_of_srun(srun)) return find_through_slurm(*step, request);
    }
    throw std::runtime_error(fmt::format(
        "process {} ({}) is no rank, and has started none on {}. Give the pid of the launcher or of a rank, on a host "
        "where ranks run, or --slurm JOB",
        pid, process_name(pid), watch::this_host()));
}

Found find_from(pid_t pid, const Request& request) {
    const Processes processes;
    if (!processes.exists(pid)) {
        throw std::runtime_error(fmt::format("there is no process {} on {}; for a Slurm job, give --slurm {}", pid,
                                             watch::this_host(), pid));
    }
    if (is_closed(pid)) throw std::runtime_error(fmt::format("cannot look at process {}. {}", pid, why_refused(pid)));
    Found found{.hosts = {{.ranks = ranks_around(processes, pid)}},
                .trouble = "Without Slurm, attach sees one host: run it on each, with a rank's pid."};
    choose_job(found);
    const std::vector<SeenRank> ranks = found.hosts.front().ranks;
    if (ranks.empty()) return find_elsewhere(processes, pid, request);
    if (std::ssize(ranks) < ranks.front().ranks && !ranks.front().slurm_job.empty()) {
        try {
            return find_through_slurm({ranks.front().slurm_job, ""}, request, found.job);
        } catch (const std::runtime_error& error) {
            found.trouble = fmt::format("Slurm did not help: {}.", error.what());
        }
    }
    found.hosts = {sample_here(ranks, request)};
    return found;
}

struct Logs {
    std::string folder;  // of any rank's
    bool of_every_rank = true;
};

Logs logs_of(const Found& found) {
    Logs logs;
    for (const HostSamples& host : found.hosts) {
        for (const SeenRank& rank : host.ranks) {
            logs.of_every_rank = logs.of_every_rank && !rank.run_folder.empty();
            if (logs.folder.empty()) logs.folder = rank.run_folder;
        }
    }
    return logs;
}

}  // namespace

std::variant<model::Report, std::filesystem::path> attach(const Request& request) {
    const pid_t* pid = std::get_if<pid_t>(&request.target);
    const Found found =
        pid != nullptr ? find_from(*pid, request) : find_through_slurm(std::get<SlurmStep>(request.target), request);
    const Logs logs = logs_of(found);
    if (!logs.folder.empty() && !request.stacks_only) {
        const load::RunFolder run(logs.folder);
        // Another user's folder is not ours to write a roll call in.
        if (logs.of_every_rank && run.is_own() && run.exists()) return run.path();
        return attach({request.target, request.duration, true});
    }
    const Roll roll = call_roll(found.hosts);
    if (roll.groups.empty() && !roll.refused.empty())
        throw std::runtime_error("the kernel refused to let attach read the ranks. " + roll.refused.begin()->first);
    if (roll.groups.empty()) throw std::runtime_error("the job ended while attach was looking at it");
    Search search{.trouble = found.trouble, .other_jobs = found.other_jobs, .has_logs = !logs.folder.empty()};
    for (const HostSamples& host : found.hosts) search.hosts.push_back(host.host);
    return report_of(roll, search);
}

std::string serve_node(const std::vector<std::string>& words) {
    const Request request{.duration = std::chrono::milliseconds(std::stoll(words.at(2))),
                          .stacks_only = words.at(3) == "stacks"};
    return answer_of_node(sample_here(ranks_in_slurm_job(Processes(), words.at(0), words.at(1)), request));
}

}  // namespace rollcall::attach
