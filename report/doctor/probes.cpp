// Runs each probe under a time limit, and reads what it prints.
#include "doctor/probes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <functional>
#include <sstream>

#include "common/python/layout.h"

namespace rollcall::doctor {
namespace {

constexpr const char* python_probe =
#include "embedded/python_probe.inc"
    ;

// Importing from a busy shared file system can take this long.
constexpr unsigned limit_s = 120;

std::string output_of(const Settings& settings, const std::function<void()>& work) {
    std::array<int, 2> ends{};
    const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot start a probe");
    if (child == 0) {
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        for (const auto& [name, value] : settings) setenv(name.c_str(), value.c_str(), 1);
        alarm(limit_s);
        work();
        _exit(0);
    }
    close(ends[1]);
    std::string output;
    std::array<char, 4096> part{};
    for (ssize_t size = 0; (size = read(ends[0], part.data(), part.size())) > 0;) output.append(part.data(), size);
    close(ends[0]);
    waitpid(child, nullptr, 0);
    return output;
}

std::string output_of(const Settings& settings, Words command) {
    std::vector<char*> arguments;
    for (std::string& word : command) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    return output_of(settings, [&] { execv(arguments[0], arguments.data()); });
}

// The first number after `mark`.
std::string number_after(const std::string& text, std::string_view mark) {
    const std::size_t start = text.find_first_of("0123456789", text.find(mark));
    return start == std::string::npos ? ""
                                      : " " + text.substr(start, text.find_first_not_of("0123456789.", start) - start);
}

std::string product_in(const std::string& text) {
    constexpr std::array<std::pair<const char*, const char*>, 8> products{{{"Open MPI", "Open MPI"},
                                                                           {"OpenRTE", "Open MPI"},
                                                                           {"Intel(R) MPI", "Intel MPI"},
                                                                           {"MVAPICH", "MVAPICH"},
                                                                           {"CRAY MPICH", "Cray MPICH"},
                                                                           {"MPICH Version", "MPICH"},
                                                                           {"HYDRA", "MPICH"},
                                                                           {"slurm", "Slurm"}}};
    for (const auto& [mark, product] : products) {
        if (text.find(mark) != std::string::npos) return product + number_after(text, mark);
    }
    return {};
}

}  // namespace

Loaded loaded_by_program(const Invocation& program) {
    // As ldd does. The system's loader, since a program may name any other as its own.
    Settings settings = program.settings;
    settings["LD_TRACE_LOADED_OBJECTS"] = "1";
    std::istringstream lines(output_of(settings, Words{"/lib64/ld-linux-x86-64.so.2", canonical(program.file)}));
    Loaded loaded;
    for (std::string line; std::getline(lines, line);) {
        const std::size_t path = line.find('/');
        if (!line.starts_with('\t')) {
            if (line.find("not found") != std::string::npos || line.find("error") != std::string::npos)
                loaded.failures.push_back(line);
        } else if (line.ends_with("=> not found")) {
            loaded.failures.push_back("the loader cannot find " + line.substr(1, line.find(" =>") - 1));
        } else if (path != std::string::npos) {
            const std::size_t start = line.find(" => ") == std::string::npos ? 1 : line.find(" => ") + 4;
            loaded.libraries.push_back(
                std::filesystem::path(line.substr(start, line.rfind(" (0x") - start)).lexically_normal());
        }
    }
    return loaded;
}

Loaded loaded_by_python(const Invocation& python) {
    Words command{python.file, "-B", "-c", python_probe};
    command.insert(command.end(), python.arguments.begin(), python.arguments.end());
    const std::string output = output_of(python.settings, command);
    std::istringstream lines(output);
    Loaded loaded;
    bool complete = false;
    for (std::string key, value; std::getline(lines >> key, value);) {
        value.erase(0, 1);
        if (key == "@version") loaded.python_version = value;
        if (key == "@build")
            loaded.python_is_known =
                rollcall::python::layout_for(std::strtoul(value.c_str(), nullptr, 10), value.ends_with("t"))
                    .has_value();
        if (key == "@imported") loaded.imported.push_back(value);
        if (key == "@installed") loaded.installed.push_back(value);
        if (key == "@library") loaded.libraries.push_back(value);
        if (key == "@failure") loaded.failures.push_back(value);
        complete = complete || key == "@end";
    }
    if (!complete) {
        const std::string text = output.substr(0, output.find_last_not_of('\n') + 1);
        loaded.failures.push_back("Python ended while its packages were being imported: " +
                                  text.substr(text.rfind('\n') + 1));
    }
    return loaded;
}

std::string version_of_mpi(const std::string& library, const Settings& settings) {
    // The standard allows this call before MPI_Init.
    return product_in(output_of(settings, [&] {
        void* handle = dlopen(library.c_str(), RTLD_LAZY);
        auto* ask = reinterpret_cast<int (*)(char*, int*)>(handle != nullptr ? dlsym(handle, "PMPI_Get_library_version")
                                                                             : nullptr);
        std::string text(65536, '\0');
        int size = 0;
        if (ask != nullptr && ask(text.data(), &size) == 0) dprintf(STDOUT_FILENO, "%s", text.c_str());
    }));
}

std::string version_of_launcher(const Invocation& launcher) {
    const std::string name = launcher.file.filename();
    // Away from a cluster, srun would search the network for its configuration.
    if (name == "srun") return "Slurm";
    if (name == "flux") return "Flux";
    if (name == "jsrun") return "LSF";
    // Its commands are mpiexec and aprun, in a folder such as /opt/cray/pals.
    if (weakly_canonical(launcher.file).string().find("/pals/") != std::string::npos) return "PALS";
    // A site's own wrapper might take the option for a job.
    const bool known = name.starts_with("mpi") || name.ends_with("terun");
    return known ? product_in(output_of(launcher.settings, Words{launcher.file, "--version"})) : "";
}

}  // namespace rollcall::doctor
