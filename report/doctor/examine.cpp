// Holds what a program loads against what the recorder needs.
#include "doctor/examine.h"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

#include "common/abi_family.h"
#include "common/python/layout.h"
#include "common/static_libraries.h"
#include "doctor/binary.h"
#include "doctor/probes.h"
#include "launch/installation.h"
#include "model/owners.h"
#include "model/sites.h"

namespace rollcall::doctor {
namespace {

using Grade = Verdict::Grade;
using Version = std::pair<int, int>;

using format::Unseen;

constexpr Version first_python_with_columns{3, 11};
constexpr Version first_hdf5_for_connector{1, 14};

Version version_in(const std::string& text) {
    char* end = nullptr;
    const long major = std::strtol(&text[std::min(text.find_first_of("0123456789"), text.size())], &end, 10);
    return {major, *end == '.' ? std::strtol(end + 1, nullptr, 10) : 0};
}

bool is_open_mpi(const std::string& product) { return product.starts_with("Open MPI"); }

std::string listed(const Words& words) {
    std::string text;
    for (const std::string& word : words) text += (text.empty() ? "" : ", ") + word;
    return text;
}

const StaticLibrary& marks_of(Unseen library) {
    return *std::ranges::find(static_libraries, library, &StaticLibrary::which);
}

// Whether the file is that library itself, or else has it linked in. An executable's own calls never reach a wrapper.
bool is_shared(const Binary& module, Unseen library, const std::vector<Binary>& modules) {
    const bool is_program = &module == modules.data() && module.dynamic;
    return !is_program && exports(module.path, marks_of(library).landmark);
}

// From the file, since a probe may be unable to load what it needs.
AbiFamily abi_of(const std::string& library) {
    const auto has = [&](const char* name) { return exports(library, name); };
    return abi_family(has, has("PMPI_Abi_get_version") && !has("ompi_mpi_comm_world") ? 1 : -1);
}

// A Python loads hundreds, some of them huge.
bool is_worth_reading(const std::string& library, bool python) {
    if (!python && !model::is_known_library(library)) return true;
    const auto is_it = [&](const StaticLibrary& marks) { return exports(library, marks.landmark); };
    return std::ranges::any_of(static_libraries, is_it) || imports(library, marks_of(Unseen::hdf5).rare_import);
}

class Examiner {
  public:
    explicit Examiner(const CommandLine& line) : launcher_(line.launcher) {
        if (launcher_) {
            launcher_product_ = version_of_launcher(*launcher_);
            result.facts.push_back(
                {"Launcher", launcher_product_.empty() ? "unknown" : launcher_product_, launcher_->file});
        }
        for (const Invocation& program : line.programs) examine(interpreter_of(program).value_or(program), program);
        if (line.own_pids) judge_own_pids();
    }

    Examination result;

  private:
    void say(Grade grade, std::string text) {
        const Verdict verdict{grade, std::move(text)};
        if (std::ranges::find(result.verdicts, verdict) == result.verdicts.end()) result.verdicts.push_back(verdict);
    }

    void examine(const Invocation& program, const Invocation& as_given) {
        const std::string name = as_given.file.filename();
        if (is_container_runtime(as_given.file)) return judge_container(as_given);
        const Binary executable(program.file);
        const bool python = is_python(program.file);
        const std::string interpreter = program.file.filename();
        if (!python &&
            (program.file != as_given.file || !executable.is_elf || interpreter == "sh" || interpreter == "bash")) {
            result.facts.push_back({"Program", "a script", as_given.file});
            return say(Grade::limit, name +
                                         " runs a script, and what that starts cannot be told without running it. Give "
                                         "doctor the line in it that starts the program.");
        }
        if (!python) result.facts.push_back({"Program", executable.dynamic ? "dynamic" : "static", program.file});
        if (!python && !executable.dynamic) {
            return say(Grade::problem,
                       name +
                           " is linked statically, so LD_PRELOAD has no effect and nothing can be recorded. "
                           "Relink it without -static.");
        }
        const Loaded loaded = python ? loaded_by_python(program) : loaded_by_program(program);
        if (python) judge_python(program, loaded);
        for (const std::string& failure : loaded.failures) say(Grade::problem, failure);
        std::vector<Binary> modules;
        if (!python) modules.push_back(executable);
        for (const std::string& library : loaded.libraries) {
            if (is_worth_reading(library, python)) modules.emplace_back(library);
        }
        const bool mpi = judge_mpi(modules, program.settings);
        const bool hdf5 = judge_hdf5(modules, mpi);
        judge_netcdf(modules);
        if (!python && (mpi || hdf5)) judge_lines(modules);
        if (mpi || hdf5 || !loaded.failures.empty()) return;
        say(Grade::problem,
            name +
                " loads no MPI or HDF5 that rollcall can see, so nothing will be recorded, unless it loads one "
                "later or starts another program that does.");
    }

    void judge_python(const Invocation& program, const Loaded& loaded) {
        result.facts.push_back({"Python", loaded.python_version, program.file});
        if (!loaded.imported.empty()) result.facts.push_back({"Imports", listed(loaded.imported), ""});
        if (!loaded.installed.empty()) result.facts.push_back({"May import", listed(loaded.installed), ""});
        if (!loaded.python_is_known)
            return say(Grade::limit,
                       "Python's lines cannot be read: that needs a release from " + python::known_versions() + ".");
        say(Grade::ok, "Python's files and lines are reported.");
        if (version_in(loaded.python_version) < first_python_with_columns)
            say(Grade::limit, "Before 3.11 Python keeps no columns, so two calls on one line are not told apart.");
    }

    // These two return whether any calls will be recorded.
    bool judge_mpi(const std::vector<Binary>& modules, const Settings& settings) {
        int shared = 0;
        bool seen = false;
        for (const Binary& module : modules) {
            if (!module.holds.contains(Unseen::mpi)) continue;
            if (!is_shared(module, Unseen::mpi, modules)) {
                result.facts.push_back({"MPI", "linked statically", module.path});
                say(Grade::limit,
                    "MPI is linked statically, so its calls are not seen. Relink with the shared library.");
                continue;
            }
            ++shared;
            const std::string product = version_of_mpi(module.path, settings);
            const AbiFamily abi = abi_of(module.path);
            result.facts.push_back({"MPI",
                                    !product.empty()             ? product
                                    : abi == AbiFamily::open_mpi ? "Open MPI"
                                                                 : "unknown",
                                    module.path});
            if (abi == AbiFamily::unknown) {
                say(Grade::limit,
                    "This MPI has the ABI neither of Open MPI, nor of MPICH, nor of the MPI 5 standard, so its calls "
                    "are not recorded.");
                continue;
            }
            seen = true;
            say(Grade::ok, abi == AbiFamily::standard ? "MPI calls are recorded, through the MPI 5 standard ABI."
                                                      : "MPI calls are recorded.");
            if (result.facts.back().what != "unknown") judge_launcher(result.facts.back().what, module.path);
        }
        if (shared > 1)
            say(Grade::problem, "Two MPI libraries are loaded into one process. Build all its parts with one of them.");
        return seen;
    }

    bool judge_hdf5(const std::vector<Binary>& modules, bool sees_mpi) {
        bool seen = false;
        for (const Binary& module : modules) {
            if (module.hdf5_version.empty()) continue;
            const bool shared = is_shared(module, Unseen::hdf5, modules);
            result.facts.push_back({"HDF5",
                                    module.hdf5_version + (module.holds_parallel_hdf5 ? ", parallel" : ", serial") +
                                        (shared ? "" : ", linked statically"),
                                    module.path});
            if (!shared) {
                say(Grade::limit,
                    fmt::format("HDF5 is linked statically, so its calls are not seen{}. Relink with the shared "
                                "library (for h5pcc, -shlib).",
                                sees_mpi ? ", only the MPI calls that it makes" : ""));
                continue;
            }
            seen = true;
            say(Grade::ok, "HDF5 calls are recorded.");
            if (version_in(module.hdf5_version) < first_hdf5_for_connector) {
                say(Grade::limit, "HDF5 " + module.hdf5_version +
                                      " cannot load the VOL connector, which needs 1.14 or later. "
                                      "Without it, only the closes that HDF5 makes by itself are missed.");
            } else if (std::error_code missing;
                       std::filesystem::is_empty(launch::plugin_folder(), missing) || missing) {
                say(Grade::limit, "This rollcall was built without the VOL connector.");
            } else {
                say(Grade::ok, "This HDF5 can load the VOL connector (run --vol).");
            }
        }
        return seen;
    }

    void judge_netcdf(const std::vector<Binary>& modules) {
        for (const Binary& module : modules) {
            for (const Unseen library : {Unseen::netcdf, Unseen::pnetcdf}) {
                if (!module.holds.contains(library)) continue;
                const std::string name(format::name_of(library));
                const bool shared = is_shared(module, library, modules);
                result.facts.push_back({name, shared ? "shared" : "linked statically", module.path});
                say(shared ? Grade::ok : Grade::limit,
                    name + (shared
                                ? " calls are recorded."
                                : " is linked statically, so its calls are not seen. Relink with the shared library."));
            }
        }
    }

    void judge_container(const Invocation& runtime) {
        result.facts.push_back({"Container", runtime.file.filename(), runtime.file});
        say(Grade::limit,
            "What the image holds cannot be told from outside: run doctor inside it. Calls there are recorded only if "
            "it "
            "is given LD_PRELOAD and the ROLLCALL_ variables, and sees rollcall's installation and the folder of runs "
            "at "
            "their paths outside.");
        judge_own_pids();
    }

    void judge_own_pids() {
        say(Grade::ok, "Ranks in PID namespaces of their own are told apart and matched.");
        say(Grade::limit,
            "In a PID namespace of its own, a rank that is killed takes its watchdog with it, so a crash cannot be "
            "told from a time limit. Its log is then collected "
            "only on the host of `rollcall run` or `rollcall report`, and only if /dev/shm is the host's.");
    }

    void judge_lines(const std::vector<Binary>& modules) {
        Words without;
        for (const Binary& module : modules) {
            const bool users = &module == modules.data() ||
                               (module.makes_calls && module.holds.empty() && !model::is_known_library(module.path));
            if (users && !module.has_lines) without.emplace_back(model::base_name(module.path));
        }
        if (without.empty()) return say(Grade::ok, "Source files and lines are reported.");
        say(Grade::limit, "There is no debug information in " + listed(without) +
                              ", so calls there are reported by function, not by line. Compile with -g, which does not "
                              "slow it down.");
    }

    void judge_launcher(const std::string& mpi, const std::filesystem::path& library) {
        if (!launcher_) return;
        if (launcher_product_ == "Slurm") {
            return say(
                Grade::limit,
                fmt::format("Whether srun suits {} depends on the cluster: it needs --mpi={}, as the default or as "
                            "an option. `srun --mpi=list` shows what there is.",
                            mpi,
                            is_open_mpi(mpi)          ? "pmix"
                            : mpi.starts_with("Cray") ? "cray_shasta"
                                                      : "pmi2 or pmix, whichever it was built for"));
        }
        if (launcher_product_ == "Flux" || launcher_product_ == "PALS" || launcher_product_ == "LSF")
            return judge_site_launcher();
        if (launcher_product_.empty())
            return say(Grade::limit, "The launcher is not a known one, so it was not held against the MPI library.");
        if (is_open_mpi(mpi) != is_open_mpi(launcher_product_)) {
            const std::filesystem::path beside = library.parent_path().parent_path() / "bin/mpiexec";
            const bool usable = exists(beside) && version_of_launcher({beside}) == mpi;
            return say(
                Grade::problem,
                fmt::format("The launcher is from {} and the library from {}, so the processes will fail to start, or "
                            "each take itself for rank 0 of 1. Use {}.",
                            launcher_product_, mpi, usable ? beside.string() : "that MPI's own mpiexec"));
        }
        if (mpi.substr(0, mpi.rfind(' ')) == launcher_product_.substr(0, launcher_product_.rfind(' ')) &&
            version_in(mpi).first == version_in(launcher_product_).first)
            return say(Grade::ok, "The launcher and the MPI library match.");
        say(Grade::limit,
            fmt::format("The launcher is from {} and the library from {}. That often works, but the library's own "
                        "mpiexec is safer.",
                        launcher_product_, mpi));
    }

    void judge_site_launcher() {
        say(Grade::limit, fmt::format("Under {} a job and its ranks are known by the launcher's variables. rollcall is "
                                      "tested with those, not with the launcher itself.",
                                      launcher_product_));
        const auto has = [&](const char* word) { return std::ranges::count(launcher_->arguments, word) > 0; };
        if (launcher_product_ == "Flux" && !has("run") && (has("submit") || has("batch"))) {
            say(Grade::limit,
                "This command returns before the job has run, so `rollcall run` would have nothing to report. Use "
                "`flux run`, or the lines below.");
        }
        if (launcher_product_ == "LSF") {
            say(Grade::limit,
                "Spectrum MPI sets LD_PRELOAD itself. With that MPI, name librollcall.so in OMPI_LD_PRELOAD_PREPEND "
                "too.");
        }
    }

    std::optional<Invocation> launcher_;
    std::string launcher_product_;
};

}  // namespace

Examination examine(const CommandLine& line) { return Examiner(line).result; }

}  // namespace rollcall::doctor
