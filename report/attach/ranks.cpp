// A *task* is a process whose launcher gave it a rank that its parent does not have. A task that has launched tasks of
// its own, such as mpirun's daemon under Slurm, is no rank.
#include "attach/ranks.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <set>

#include "load/shared_folder.h"
#include "model/job.h"
#include "watch/host.h"

namespace rollcall::attach {
namespace {

struct Launcher {
    std::string_view rank;
    std::string_view size;
    // Together these name the job. Any that is inherited is the same on every rank.
    std::array<std::string_view, 4> job;
};

// One launcher may set the variables of those after it too.
constexpr std::array<Launcher, 7> launchers{{
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", {"PALS_APID", "SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PALS_RANKID", "SLURM_STEP_NUM_TASKS", {"PALS_APID"}},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}},
    {"PMIX_RANK", "", {"PMIX_NAMESPACE"}},
}};

// Null unless the process is a task.
const Launcher* launcher_of(const Processes& processes, pid_t pid) {
    const auto is_new = [&](std::string_view name) {
        return processes.variable(pid, name) != processes.variable(processes.parent(pid), name);
    };
    for (const Launcher& launcher : launchers) {
        // A batch script has SLURM_PROCID too, but it is in no step.
        const bool is_set = !processes.variable(pid, launcher.rank).empty() &&
                            (launcher.rank != "SLURM_PROCID" || !processes.variable(pid, launcher.size).empty());
        if (is_set && (is_new(launcher.rank) || is_new(launcher.size))) return &launcher;
    }
    return nullptr;
}

std::string job_of(const Processes& processes, pid_t task, const Launcher& launcher) {
    const pid_t parent = processes.parent(task);
    // Hydra names its job in no variable, but every host's proxy reports to one address.
    const std::string spawned = processes.variable(task, "PMI_SPAWNED");
    if (const std::string port = option_of(parent, "--control-port"); !port.empty())
        return fmt::format("{} {} {}", port, option_of(parent, "--pgid"), spawned);
    if (const std::string id = processes.variable(task, "I_MPI_HYDRA_UUID"); !id.empty() && launcher.rank == "PMI_RANK")
        return fmt::format("{} {} {}", id, processes.variable(task, "HYDRA_BSTRAP_PGID"), spawned);
    std::string name;
    for (const std::string_view variable : launcher.job) {
        if (const std::string part = processes.variable(task, variable); !part.empty()) name += part + " ";
    }
    return name.empty() ? fmt::format("{} {}", watch::this_host(), parent) : name;
}

struct Loaded {
    bool mpi = false;
    bool hdf5 = false;
    std::string run_folder;
};

Loaded loaded_by(pid_t pid) {
    Loaded loaded;
    std::ifstream maps(fmt::format("/proc/{}/maps", pid));
    for (std::string line; std::getline(maps, line);) {
        const std::string_view name = model::base_name(line);
        loaded.mpi = loaded.mpi || name.starts_with("libmpi");
        loaded.hdf5 = loaded.hdf5 || name.starts_with("libhdf5");
        // The watchdog notes the run's folder beside the live logs, after its own name.
        if (name.ends_with(".log") && line.find("/rollcall-") != std::string::npos) {
            const std::filesystem::path log = line.substr(line.find('/'));
            const std::string note = load::SharedFolder(log.parent_path()).read("identity");
            loaded.run_folder = note.substr(note.find('\n') + 1);
        }
    }
    return loaded;
}

SeenRank rank_in(const Processes& processes, pid_t pid, const Loaded& loaded) {
    return {.pid = pid,
            .started = start_time_of(pid),
            .program = process_name(pid),
            .slurm_job = processes.variable(pid, "SLURM_JOB_ID"),
            .has_mpi = loaded.mpi,
            .run_folder = loaded.run_folder};
}

// The task may be a script around the program, and the program may have workers. If none of them has loaded MPI, it
// is linked statically or has not been reached, and the last to be started is the one at work.
SeenRank rank_of_task(const Processes& processes, pid_t task) {
    const std::vector<pid_t> family = processes.family(task);
    for (const pid_t pid : family) {
        if (const Loaded loaded = loaded_by(pid); loaded.mpi) return rank_in(processes, pid, loaded);
    }
    return rank_in(processes, family.back(), loaded_by(family.back()));
}

std::int32_t rank_number(const std::string& text) {
    return static_cast<std::int32_t>(std::clamp<long>(std::strtol(text.c_str(), nullptr, 10), 0, model::most_ranks));
}

// Of the process and its descendants.
std::vector<SeenRank> ranks_under(const Processes& processes, pid_t root) {
    const auto is_task = [&](pid_t pid) { return launcher_of(processes, pid) != nullptr; };
    std::vector<SeenRank> ranks;
    for (const pid_t task : processes.family(root)) {
        const Launcher* launcher = launcher_of(processes, task);
        if (launcher == nullptr) continue;
        SeenRank rank = rank_of_task(processes, task);
        if (std::ranges::count_if(processes.family(task), is_task) > 1 && !loaded_by(task).mpi) continue;
        // A watchdog keeps the variables of the rank that started it.
        if (rank.program == "rollcall") continue;
        rank.job = job_of(processes, task, *launcher);
        rank.rank = rank_number(processes.variable(task, launcher->rank));
        rank.ranks = rank_number(processes.variable(task, launcher->size));
        ranks.push_back(std::move(rank));
    }
    return ranks;
}

// Hydra may have several proxies on one host.
pid_t launcher_process_of(const Processes& processes, pid_t task) {
    const pid_t parent = processes.parent(task);
    const bool under_mpiexec = process_name(processes.parent(parent)).starts_with("mpi");
    return process_name(parent).starts_with("hydra_") && under_mpiexec ? processes.parent(parent) : parent;
}

}  // namespace

std::vector<SeenRank> ranks_around(const Processes& processes, pid_t pid) {
    std::vector<SeenRank> ranks = ranks_under(processes, pid);
    const Loaded own = loaded_by(pid);
    if (launcher_of(processes, pid) == nullptr && !ranks.empty()) return ranks;

    std::set<pid_t> passed;
    for (pid_t task = pid; task != 0 && passed.insert(task).second; task = processes.parent(task)) {
        const Launcher* launcher = launcher_of(processes, task);
        if (launcher == nullptr) continue;
        const std::string job = job_of(processes, task, *launcher);
        std::vector<SeenRank> peers = ranks_under(processes, launcher_process_of(processes, task));
        std::erase_if(peers, [&](const SeenRank& peer) { return peer.job != job; });
        // Under a shell that srun started, the task is that shell and has nothing to do with the process.
        const bool is_ours = task == pid || std::ranges::any_of(peers, &SeenRank::has_mpi);
        if (!peers.empty() && is_ours) return peers;
        break;
    }
    if (!ranks.empty()) return ranks;
    for (const pid_t lone : processes.family(pid)) {
        const Loaded loaded = lone == pid ? own : loaded_by(lone);
        // Open MPI's launcher may load the library too.
        const std::string name = process_name(lone);
        if ((!loaded.mpi && !loaded.hdf5) || name.starts_with("mpirun") || name.starts_with("mpiexec")) continue;
        ranks.push_back(rank_in(processes, lone, loaded));
        ranks.back().ranks = 1;
        break;
    }
    return ranks;
}

std::vector<SeenRank> ranks_in_slurm_job(const Processes& processes, const std::string& job, const std::string& step) {
    const auto own = [](const char* name) {
        return std::string(std::getenv(name) != nullptr ? std::getenv(name) : "");
    };
    std::vector<SeenRank> ranks;
    for (const pid_t pid : processes.all()) {
        // Where /proc hides other users' processes, it hides slurmstepd.
        const pid_t parent = processes.parent(pid);
        if (processes.exists(parent) && process_name(parent) != "slurmstepd") continue;
        // One host can serve as several nodes.
        const std::string node = processes.variable(pid, "SLURMD_NODENAME");
        if (processes.variable(pid, "SLURM_JOB_ID") != job || node != own("SLURMD_NODENAME")) continue;
        const bool is_batch = processes.variable(pid, "SLURM_STEP_ID").empty();
        const std::string its_step = is_batch ? "batch" : processes.variable(pid, "SLURM_STEP_ID");
        if (!step.empty() && step != its_step) continue;
        for (SeenRank& rank : ranks_under(processes, pid)) {
            rank.slurm_step = its_step;
            ranks.push_back(std::move(rank));
        }
    }
    return ranks;
}

}  // namespace rollcall::attach
