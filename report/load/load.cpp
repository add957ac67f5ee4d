// Reads each host's snapshot, and sets aside those that are out of date.
#include "load/load.h"

#include <sys/stat.h>

#include <algorithm>
#include <map>

#include "common/small_file.h"
#include "load/source_lines.h"

namespace rollcall::load {
namespace {

Descriptor open_log(const fs::path& path) { return Descriptor(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC)); }

std::string read_at(const Descriptor& file, std::uint64_t offset, std::size_t size) {
    std::string bytes(size, '\0');
    bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, static_cast<off_t>(offset)), 0));
    return bytes;
}

HostLog read_file(const fs::path& path, model::Paths& paths) {
    const Descriptor file = open_log(path);
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) return {.damage = std::generic_category().message(errno)};
    // Opened again for a history: a run may have more hosts than a process has descriptors.
    return read_host_log({.size = static_cast<std::uint64_t>(status.st_size),
                          .read = [&](std::uint64_t offset, std::size_t size) { return read_at(file, offset, size); },
                          .read_later = [path](std::uint64_t offset,
                                               std::size_t size) { return read_at(open_log(path), offset, size); }},
                         paths);
}

}  // namespace

void add_jobs(model::Run& run, std::deque<model::Process> processes, const std::shared_ptr<model::Paths>& paths) {
    std::map<std::uint64_t, std::deque<model::Process>> by_job;
    for (; !processes.empty(); processes.pop_front())
        by_job[processes.front().job_key].push_back(std::move(processes.front()));
    for (auto& [key, own] : by_job) run.jobs.emplace_back(std::move(own), paths).ending = run.ending;
}

model::Run load_run(const RunFolder& folder, const RollCall& awaited, std::optional<std::uint64_t> only_job) {
    const RollCall call = folder.current_call();
    model::Run run{.folder = folder.path()};
    run.ending = call.order == Order::abort       ? model::Ending::aborted
                 : call.order == Order::interrupt ? model::Ending::interrupted
                 : folder.has(RunFolder::lost)    ? model::Ending::lost
                                                  : model::Ending::none;
    const auto wanted = [&](const Node& node) { return !only_job || node.job() == *only_job; };
    std::map<std::string, Node> silent;
    for (const Node& node : folder.nodes()) {
        if (wanted(node) && !folder.has_answered(node, awaited)) silent.emplace(node.name, node);
    }

    std::vector<fs::path> logs;
    KeptLines kept;
    fs::file_time_type began = fs::file_time_type::min();
    for (const fs::path& path : folder.entries()) {
        const Node node{.name = path.stem()};
        std::error_code ignored;
        if (path.extension() == ".log" && wanted(node) && !silent.contains(node.name)) logs.push_back(path);
        if (path.extension() == kept_lines_extension) read_kept_lines(path, kept);
        if (path.extension() == RunFolder::began || path.filename() == RunFolder::started)
            began = std::max(began, fs::last_write_time(path, ignored));
    }
    const auto paths = std::make_shared<model::Paths>(source_line_resolver(std::move(kept), began));
    std::deque<model::Process> processes;
    for (const fs::path& path : logs) {
        HostLog log = read_file(path, *paths);
        if (!log.damage.empty()) run.damage.push_back(path.filename().string() + ": " + log.damage);
        std::ranges::move(log.processes, std::back_inserter(processes));
    }
    add_jobs(run, std::move(processes), paths);
    for (const auto& [name, node] : silent) {
        const auto job = std::ranges::find(run.jobs, node.job(), &model::Job::key);
        if (job != run.jobs.end()) {
            job->silent_hosts.push_back(node.host);
        } else {
            run.damage.push_back("host " + node.host +
                                 " has published nothing; if its processes were killed, run `rollcall report` there");
        }
    }
    return run;
}

}  // namespace rollcall::load
