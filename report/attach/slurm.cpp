// Runs Slurm's own commands, each under a time limit, since a node of a hung job may be what hangs.
#include "attach/slurm.h"

#include <poll.h>
#include <spdlog/fmt/fmt.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <map>
#include <sstream>

#include "common/small_file.h"
#include "model/words.h"
#include "watch/host.h"

namespace rollcall::attach {
namespace {

using Words = std::vector<std::string>;
constexpr std::chrono::seconds slurm_patience{30};
constexpr std::string_view answer_mark = "rollcall-samples ";

// From inside an allocation, these would be taken for options of our step.
bool would_steer_slurm(std::string_view variable) {
    if (variable.starts_with("SLURM_CONF") || variable.starts_with("SLURM_CLUSTERS=")) return false;
    return variable.starts_with("SLURM_") || variable.starts_with("SRUN_") || variable.starts_with("SQUEUE_") ||
           variable.starts_with("LD_PRELOAD=");
}

struct Printed {
    Words lines;  // of both streams
    bool timed_out = false;
    bool succeeded = false;

    // The first thing that it said, other than an answer.
    [[nodiscard]] std::string complaint() const {
        if (timed_out) return "no answer came in time";
        const auto found = std::ranges::find_if(lines, [](const auto& line) { return !line.starts_with(answer_mark); });
        return found != lines.end() ? *found : "it gave no reason";
    }
};

pid_t start_command(Words command, int output) {
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    std::vector<char*> variables;
    for (char** variable = environ; *variable != nullptr; ++variable) {
        if (!would_steer_slurm(*variable)) variables.push_back(*variable);
    }
    variables.push_back(nullptr);
    const std::string failure = fmt::format("cannot run {}; is Slurm's folder in PATH?\n", command.front());
    const pid_t child = fork();
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start " + command.front());
    if (child > 0) return child;
    // If we are killed, srun ends our step.
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    execvpe(arguments[0], arguments.data(), variables.data());
    _exit(write(STDERR_FILENO, failure.data(), failure.size()) < 0 ? 126 : 127);
}

// False if the time ran out before the end.
bool read_all(int input, std::chrono::milliseconds limit, std::string& text) {
    const auto deadline = std::chrono::steady_clock::now() + limit;
    std::array<char, 16384> part{};
    while (std::chrono::steady_clock::now() < deadline) {
        pollfd ready{.fd = input, .events = POLLIN, .revents = 0};
        if (poll(&ready, 1, 100) <= 0) continue;
        const ssize_t size = read(input, part.data(), part.size());
        if (size <= 0) return true;
        text.append(part.data(), size);
    }
    return false;
}

Printed run_slurm(const Words& command, std::chrono::milliseconds limit = slurm_patience) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0)
        throw std::system_error(errno, std::generic_category(), "cannot make a pipe");
    const Descriptor input(ends[0]);
    const pid_t child = start_command(command, Descriptor(ends[1]).get());
    std::string text;
    Printed printed{.timed_out = !read_all(input.get(), limit, text)};
    if (printed.timed_out) {
        kill(child, SIGTERM);
        if (!read_all(input.get(), std::chrono::seconds(2), text)) kill(child, SIGKILL);
    }
    int status = 0;
    printed.succeeded = waitpid(child, &status, 0) == child && status == 0;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) printed.lines.push_back(line);
    return printed;
}

struct Allocation {
    std::string id;  // the plain number, which an array's task has too
    std::size_t nodes = 0;
};

Allocation allocation_of(const std::string& job) {
    const Printed printed = run_slurm({"squeue", "--noheader", "--jobs=" + job, "--format=job %A %D %T %i"});
    if (!printed.succeeded)
        throw std::runtime_error(fmt::format("cannot find Slurm job {}: {}", job, printed.complaint()));
    std::vector<Allocation> running;
    Words names;
    std::string state = "over";
    for (const std::string& line : printed.lines) {
        std::istringstream fields(line);
        Allocation one;
        std::string mark, name;
        if (!(fields >> mark >> one.id >> one.nodes) || mark != "job" || !(fields >> state >> name)) continue;
        if (state != "RUNNING") continue;
        running.push_back(one);
        names.push_back(name);
    }
    if (running.empty()) throw std::runtime_error(fmt::format("Slurm job {} is not running; it is {}", job, state));
    if (running.size() > 1) {
        throw std::runtime_error(
            fmt::format("Slurm job {} has {} parts running; give one, such as {}", job, running.size(), names.front()));
    }
    return running.front();
}

std::vector<HostSamples> answers_in(const Words& lines) {
    std::map<std::string, std::string> by_node;
    for (const std::string& line : lines) {
        const std::size_t space = line.find(' ', answer_mark.size());
        if (line.starts_with(answer_mark) && space != std::string::npos)
            by_node[line.substr(0, space)] += line.substr(space + 1);
    }
    std::vector<HostSamples> hosts;
    for (const auto& [node, text] : by_node) {
        if (std::optional<HostSamples> samples = decode(text)) hosts.push_back(std::move(*samples));
    }
    return hosts;
}

}  // namespace

SlurmStep SlurmStep::parse(const std::string& text) {
    const auto is_number = [](std::string_view word) {
        return !word.empty() && word.size() < 11 && word.find_first_not_of("0123456789") == std::string_view::npos;
    };
    const std::size_t dot = text.find('.');
    SlurmStep parsed{text.substr(0, dot), dot != std::string::npos ? text.substr(dot + 1) : ""};
    const std::size_t part = parsed.job.find_first_of("_+");
    if (!is_number(parsed.job.substr(0, part)) ||
        (part != std::string::npos && !is_number(parsed.job.substr(part + 1))) ||
        (dot != std::string::npos && !is_number(parsed.step) && parsed.step != "batch"))
        throw std::invalid_argument(fmt::format("'{}' is not a job or a step, such as 4711, 4711.0 or 4711_3", text));
    return parsed;
}

std::optional<SlurmStep> step_of_srun(pid_t srun) {
    const auto short_name = [](const std::string& host) { return host.substr(0, host.find_first_of(".:")); };
    for (const std::string& line : run_slurm({"scontrol", "--oneliner", "show", "step"}).lines) {
        const auto field = [&](std::string_view label) {
            const std::size_t at = line.find(label);
            return at == std::string::npos ? ""
                                           : line.substr(at + label.size(), line.find(' ', at) - at - label.size());
        };
        const std::string origin = field("SrunHost:Pid=");
        if (origin.ends_with(fmt::format(":{}", srun)) && short_name(origin) == short_name(watch::this_host()))
            return SlurmStep::parse(field("StepId="));
    }
    return std::nullopt;
}

NodesAnswer ask_nodes(const SlurmStep& wanted, const Words& words, std::chrono::milliseconds duration) {
    const Allocation job = allocation_of(wanted.job);
    // Our step shares the job's processors and memory, and asks for nothing else that the job's steps may hold.
    Words command{"srun",
                  "--jobid=" + job.id,
                  "--overlap",
                  fmt::format("--nodes={}", job.nodes),
                  fmt::format("--ntasks={}", job.nodes),
                  "--ntasks-per-node=1",
                  "--cpus-per-task=1",
                  "--cpu-bind=none",
                  "--mem=0",
                  "--gres=none",
                  "--mpi=none",
                  "--kill-on-bad-exit=0",
                  "--wait=0",
                  "--quiet",
                  "--chdir=/",
                  "--export=ALL",
                  "--job-name=rollcall-attach",
                  std::filesystem::read_symlink("/proc/self/exe"),
                  "attach-node",
                  job.id,
                  wanted.step};
    command.insert(command.end(), words.begin(), words.end());
    const Printed printed = run_slurm(command, duration + slurm_patience);
    NodesAnswer answer{.hosts = answers_in(printed.lines)};
    if (answer.hosts.empty()) {
        throw std::runtime_error(fmt::format(
            "cannot reach the nodes of Slurm job {}: {}. They must see rollcall at the same path, and Slurm "
            "must be 20.11 or later; or log in to a node, and give attach a rank's pid",
            wanted.job, printed.complaint()));
    }
    if (answer.hosts.size() < job.nodes) {
        answer.trouble = fmt::format("{} of the job's {} did not answer: {}.", job.nodes - answer.hosts.size(),
                                     model::counted(job.nodes, "node"), printed.complaint());
    }
    return answer;
}

std::string answer_of_node(const HostSamples& samples) {
    // srun keeps the tasks' lines apart only if they are short.
    constexpr std::size_t piece = 800;
    const char* node = std::getenv("SLURM_PROCID");
    const std::string text = encode(samples);
    std::string lines;
    for (std::size_t at = 0; at < text.size(); at += piece)
        lines += fmt::format("{}{} {}\n", answer_mark, node != nullptr ? node : "0", text.substr(at, piece));
    return lines;
}

}  // namespace rollcall::attach
