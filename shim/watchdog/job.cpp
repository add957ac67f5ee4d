// Reads the launchers' variables.
#include "watchdog/job.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <span>

#include "common/saved_errno.h"
#include "common/small_file.h"
#include "format/hash.h"
#include "format/settings.h"

namespace rollcall::watchdog {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::int32_t number(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? static_cast<std::int32_t>(std::strtol(value, nullptr, 10)) : 0;
}

std::string program_of(const std::string& process_folder) {
    std::array<char, PATH_MAX> path{};
    const ssize_t size = readlink((process_folder + "/exe").c_str(), path.data(), path.size());
    const std::string_view whole(path.data(), std::max<ssize_t>(size, 0));
    return std::string(whole.substr(whole.rfind('/') + 1));
}

// By /proc's own ids, which in a container need not be those that getppid() gives.
long parent_of(const std::string& process_folder) {
    const std::string status = read_small_file(process_folder + "/stat");
    const std::size_t name_end = status.rfind(") ");
    return name_end == std::string::npos ? 0 : std::strtol(&status[name_end + 3], nullptr, 10);
}

// The nearest of the launchers' own processes above this one. Empty if none can be seen, as from a container.
struct Starter {
    std::string program;
    // Hydra names its job in no variable, but every host's proxy is told the same address to report to.
    std::string hydra_address;
};

Starter find_starter() {
    constexpr std::array<std::string_view, 7> others{"orterun",    "orted",      "prte", "prted",
                                                     "slurmstepd", "flux-shell", "palsd"};
    for (long pid = parent_of("/proc/self"); pid > 0;) {
        const std::string folder = "/proc/" + std::to_string(pid);
        const std::string program = program_of(folder);
        const std::string command = read_small_file(folder + "/cmdline");
        const auto option = [&](std::string_view name) -> std::string {
            const std::size_t at = command.find(name);
            return at == std::string::npos || at + name.size() >= command.size() ? "" : &command[at + name.size() + 1];
        };
        if (std::ranges::find(others, program) != others.end()) return {program, ""};
        if (const std::string port = option("--control-port"); !port.empty())
            return {program, port + " " + option("--pgid")};
        // Intel's has no such option.
        if (program == "hydra_pmi_proxy") return {program, ""};
        pid = parent_of(folder);
    }
    return {};
}

std::string unique_name() {
    timespec now{};
    clock_gettime(CLOCK_REALTIME, &now);
    return host_name() + std::to_string(getpid()) + std::to_string(now.tv_sec) + std::to_string(now.tv_nsec);
}

// Hydra's port recurs, and under MPIEXEC_PORT_RANGE it is always the same. So when the preload finds itself in Hydra's
// mpiexec, it names the launch in a variable, which Hydra passes to every host.
constexpr const char* launch_variable = "ROLLCALL_RUN_LAUNCH";

// If the user limits what is passed, only the ranks on mpiexec's own host would inherit the name.
bool hydra_passes_everything(std::span<char*> arguments) {
    const auto limits = [](std::string_view word) {
        return word.starts_with('-') &&
               (word.find("envnone") != std::string_view::npos || word.find("envlist") != std::string_view::npos ||
                word.ends_with("configfile"));
    };
    return std::ranges::none_of(arguments, limits) && variable("HYDRA_CONFIG_FILE").empty() &&
           (variable("HYDRA_ENV").empty() || variable("HYDRA_ENV") == "all");
}

[[gnu::constructor]] void name_hydra_launch(int count, char** arguments) {
    const SavedErrno saved;
    // Every process of the job comes here, so the name that it was started by is looked at first.
    if (!std::string_view(program_invocation_short_name).starts_with("mpi") ||
        program_of("/proc/self") != "mpiexec.hydra")
        return;
    if (hydra_passes_everything({arguments, static_cast<std::size_t>(count)})) {
        setenv(launch_variable, unique_name().c_str(), 1);
    } else {
        unsetenv(launch_variable);
    }
}

// A launcher's ranks inherit the variables of any launcher around it, as in a shell under `srun --pty`. So a job is
// named first by what its own launcher sets. Each of these is empty if that is nothing.
std::string slurm_step() {
    const std::string step = variable("SLURM_STEP_ID");
    return step.empty() ? "" : step + "." + variable("SLURM_JOB_ID");
}

// A job's id is unique only within its Flux instance, and each batch job is one.
std::string flux_job() { return variable("FLUX_JOB_ID_PATH") + variable("FLUX_JOB_ID"); }

// jsrun's PMIx namespace is only the number of the step within this.
std::string lsf_allocation() {
    return variable("JSM_NAMESPACE_RANK").empty() ? "" : variable("LSB_JOBID") + "[" + variable("LSB_JOBINDEX") + "]";
}

std::string open_mpi_job() {
    const std::string name =
        lsf_allocation() + variable("PMIX_NAMESPACE") + variable("OMPI_MCA_orte_precondition_transports");
    return name.empty() ? slurm_step() : name;
}

std::string pmi_job() {
    // Hydra may start a spawned job from its parent's proxy, and marks it in no other way.
    const std::string spawned = std::getenv("PMI_SPAWNED") != nullptr ? " spawned " + variable("PMI_SIZE") : "";
    if (const std::string address = find_starter().hydra_address; !address.empty())
        return variable(launch_variable) + address + spawned;
    if (const std::string id = variable("I_MPI_HYDRA_UUID"); !id.empty())
        return id + variable("HYDRA_BSTRAP_PGID") + spawned;
    // Any of these may be the launcher's, and one that is inherited is the same on every rank.
    return variable(launch_variable) + variable("PMIX_NAMESPACE") + variable("PALS_APID") + flux_job() +
           lsf_allocation() + slurm_step();
}

std::string pmix_job() {
    const std::string name = variable("PMIX_NAMESPACE") + variable("PALS_APID") + lsf_allocation();
    // A step without PMIx keeps the namespace of the step around it. Under any other launcher, hosts differ in step.
    return name.empty() || name.starts_with("slurm.pmix.") ? name + slurm_step() : name;
}

struct Launcher {
    const char* rank;
    const char* size;
    std::string (*job)();
};

// Innermost first: under Slurm, mpirun's ranks inherit the variables of the step that runs its daemons.
constexpr Launcher open_mpi{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", open_mpi_job};
constexpr Launcher pmi{"PMI_RANK", "PMI_SIZE", pmi_job};
constexpr Launcher flux{"FLUX_TASK_RANK", "FLUX_JOB_SIZE", flux_job};
constexpr Launcher jsrun{"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", pmix_job};
constexpr Launcher pmix{"PMIX_RANK", "SLURM_STEP_NUM_TASKS", pmix_job};
// PALS gives no size. Slurm sets its variables too, with --mpi=cray_shasta.
constexpr Launcher pals{"PALS_RANKID", "SLURM_STEP_NUM_TASKS", pmix_job};
constexpr Launcher plain_srun{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", pmix_job};

bool is_set(const char* name) { return std::getenv(name) != nullptr; }

const Launcher* find_launcher() {
    // Flux is itself started by some launcher, and hands that one's variables down.
    if (is_set(flux.rank) && find_starter().program == "flux-shell") return &flux;
    // Either may have been started under the other.
    if (is_set(open_mpi.rank) && is_set(pmi.rank) && !find_starter().hydra_address.empty()) return &pmi;
    for (const Launcher* launcher : {&open_mpi, &pmi, &flux, &jsrun, &pmix, &pals}) {
        if (is_set(launcher->rank)) return launcher;
    }
    // SLURM_PROCID is also set for a batch script itself, which has no step.
    return is_set(plain_srun.rank) && is_set(plain_srun.size) ? &plain_srun : nullptr;
}

std::string job_name(const Launcher* launcher) {
    if (launcher == nullptr) return unique_name();
    const std::string name = launcher->job();
    return name.empty() ? host_name() + std::to_string(getppid()) : name;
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
    const Launcher* launcher = find_launcher();
    job.key = hash_text(job_name(launcher));
    if (launcher != nullptr) {
        job.rank = number(launcher->rank);
        job.size = number(launcher->size);
    }
    job.plain_tasks =
        launcher == &plain_srun || (launcher == &flux && !is_set(pmi.rank) && !is_set(pmix.rank) && !is_set(pals.rank));
    remember_directory();
    job.directory = first_directory.data();
    job.run_folder = variable("ROLLCALL_RUN");
    if (job.run_folder.empty()) {
        std::string folder = format::expand_home(variable("ROLLCALL_DIR"));
        if (folder.empty()) folder = format::default_folder;
        if (folder.front() != '/') folder = job.directory + "/" + folder;
        job.run_folder = folder + "/job-" + hexadecimal(job.key).substr(0, 10);
    }
    return job;
}

std::int32_t launcher_rank() noexcept {
    try {
        const Launcher* launcher = find_launcher();
        return launcher != nullptr ? number(launcher->rank) : -1;
    } catch (const std::bad_alloc&) {
        return -1;
    }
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
