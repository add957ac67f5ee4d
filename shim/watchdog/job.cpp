// Reads the launchers' variables.
#include "watchdog/job.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "format/hash.h"
#include "format/settings.h"
#include "common/small_file.h"

namespace rollcall::watchdog {
namespace {

struct Launcher {
    const char* rank;
    const char* size;
};

// Innermost first: under Slurm, mpirun's ranks inherit the variables of the step that runs its daemons.
// SLURM_PROCID is also set for a batch script itself, which has no step.
constexpr std::array launchers{Launcher{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                               Launcher{"PMI_RANK", "PMI_SIZE"}, Launcher{"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
                               Launcher{"PALS_RANKID", "PALS_WORLD_SIZE"},
                               Launcher{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"}};

const Launcher* find_launcher() {
    for (const Launcher& launcher : launchers) {
        if (std::getenv(launcher.rank) == nullptr) continue;
        return &launcher != &launchers.back() || std::getenv(launcher.size) != nullptr ? &launcher : nullptr;
    }
    return nullptr;
}

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::int32_t number(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? static_cast<std::int32_t>(std::strtol(value, nullptr, 10)) : 0;
}

// Hydra names its job in no variable, but every host's proxy is told the same address to report to.
std::string hydra_job() {
    for (long pid = getppid(); pid > 1;) {
        const std::string folder = "/proc/" + std::to_string(pid);
        const std::string command = read_small_file(folder + "/cmdline");
        const auto option = [&](std::string_view name) -> std::string {
            const std::size_t at = command.find(name);
            return at == std::string::npos || at + name.size() >= command.size() ? "" : &command[at + name.size() + 1];
        };
        if (std::string port = option("--control-port"); !port.empty()) return port + option("--pgid");
        const std::string status = read_small_file(folder + "/stat");
        const std::size_t name_end = status.rfind(") ");
        pid = name_end == std::string::npos ? 0 : std::strtol(&status[name_end + 3], nullptr, 10);
    }
    return {};
}

std::string job_name() {
    if (find_launcher() != nullptr) {
        std::string name = variable("PMIX_NAMESPACE") + variable("PALS_APID");
        if (!name.empty()) return name + variable("OMPI_MCA_orte_precondition_transports");
        // Hydra may start a spawned job from its parent's proxy, and marks it in no other way.
        const std::string spawned = std::getenv("PMI_SPAWNED") != nullptr ? " spawned " + variable("PMI_SIZE") : "";
        if (name = variable("I_MPI_HYDRA_UUID"); !name.empty()) return name + variable("HYDRA_BSTRAP_PGID") + spawned;
        if (name = hydra_job(); !name.empty()) return name + spawned;
        if (name = variable("SLURM_STEP_ID"); !name.empty()) return name + "." + variable("SLURM_JOB_ID");
        return host_name() + std::to_string(getppid());
    }
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return host_name() + std::to_string(getpid()) + std::to_string(now.tv_sec) + std::to_string(now.tv_nsec);
}

// Taken at load time, before the program can change its directory.
std::array<char, PATH_MAX> first_directory;

[[gnu::constructor]] void remember_directory() {
    const int saved = errno;
    if (first_directory[0] == '\0' && getcwd(first_directory.data(), first_directory.size()) == nullptr) errno = saved;
}

}  // namespace

Job Job::from_environment() {
    Job job;
    job.key = hash_text(job_name());
    job.rank = launcher_rank();
    if (const Launcher* launcher = find_launcher()) job.size = number(launcher->size);
    job.plain_tasks = find_launcher() == &launchers.back();
    remember_directory();
    job.directory = first_directory.data();
    job.run_folder = variable("ROLLCALL_RUN");
    if (job.run_folder.empty()) {
        std::string folder = variable("ROLLCALL_DIR");
        if (folder.empty()) folder = format::default_folder;
        if (folder.front() != '/') folder = job.directory + "/" + folder;
        job.run_folder = folder + "/job-" + hexadecimal(job.key).substr(0, 10);
    }
    return job;
}

std::int32_t launcher_rank() noexcept {
    const Launcher* launcher = find_launcher();
    return launcher != nullptr ? number(launcher->rank) : -1;
}

std::string host_name() {
    utsname names{};
    uname(&names);
    return names.nodename;
}

std::string hexadecimal(std::uint64_t value) {
    std::array<char, 17> digits{};
    std::snprintf(digits.data(), digits.size(), "%016lx", value);
    return digits.data();
}

}  // namespace rollcall::watchdog
