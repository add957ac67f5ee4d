// Launchers have hundreds of options, so this looks for the words that name executables instead of parsing them.
#include "doctor/command_line.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <set>
#include <span>
#include <sstream>

#include "doctor/binary.h"

namespace rollcall::doctor {
namespace {

namespace fs = std::filesystem;

bool is_launcher(const fs::path& file) {
    const std::set<std::string> names{"mpirun", "mpiexec", "orterun", "prterun",    "srun", "aprun",
                                      "jsrun",  "ibrun",   "lrun",    "mpirun_rsh", "flux"};
    const std::string name = file.filename();
    return names.contains(name.substr(0, name.find('.')));
}

// It runs a command that is given later on its line.
bool is_wrapper(const fs::path& file) {
    const std::set<std::string> names{"env",    "time", "timeout",  "nice", "nohup",  "taskset",  "numactl", "stdbuf",
                                      "setsid", "chrt", "valgrind", "perf", "strace", "rollcall", "unshare"};
    return names.contains(file.filename());
}

bool is_executable(const fs::path& file) {
    std::error_code missing;
    return fs::is_regular_file(file, missing) && access(file.c_str(), X_OK) == 0;
}

// Launchers also look in the working directory.
std::optional<fs::path> find_executable(const std::string& word, const Settings& settings, bool launched) {
    if (word.find('/') != std::string::npos)
        return is_executable(word) ? std::optional(fs::absolute(word).lexically_normal()) : std::nullopt;
    const char* inherited = std::getenv("PATH");
    const std::string path = settings.contains("PATH") ? settings.at("PATH") : inherited != nullptr ? inherited : "";
    std::istringstream folders(path + (launched ? ":." : ""));
    for (std::string folder; std::getline(folders, folder, ':');) {
        if (const fs::path file = fs::path(folder) / word; is_executable(file))
            return fs::absolute(file).lexically_normal();
    }
    return std::nullopt;
}

bool take_setting(const std::string& word, Settings& settings) {
    const std::size_t equals = word.find('=');
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    if (equals == std::string::npos || equals == 0 || !std::ranges::all_of(word.substr(0, equals), in_name))
        return false;
    settings[word.substr(0, equals)] = word.substr(equals + 1);
    return true;
}

bool looks_like_job(const Invocation& candidate) {
    const std::optional<Invocation> interpreter = interpreter_of(candidate);
    const Binary binary(candidate.file);
    return is_python(interpreter ? interpreter->file : candidate.file) || binary.makes_calls || !binary.holds.empty() ||
           is_container_runtime(candidate.file);
}

// Reads up to the next colon. False if no program is named there.
bool read_part(std::span<const std::string> words, CommandLine& line, Settings& settings) {
    std::optional<Invocation> doubtful;
    for (std::size_t at = 0; at < words.size(); ++at) {
        const std::string& word = words[at];
        if ((word == "-genv" || word == "-env") && at + 2 < words.size() &&
            words[at + 1].find('=') == std::string::npos) {
            settings[words[at + 1]] = words[at + 2];
            at += 2;
            continue;
        }
        if (word.starts_with('-') || take_setting(word, settings)) continue;
        // It may be that option's value, as in `srun -p batch` or `-J test`.
        const bool follows_option = at > 0 && words[at - 1].starts_with('-') && words[at - 1] != "--" &&
                                    words[at - 1].find('=') == std::string::npos;
        const std::optional<fs::path> file = find_executable(word, settings, line.launcher.has_value());
        if (!file) {
            const bool may_be_value = at > 0 && (follows_option || !word.starts_with("./"));
            if (may_be_value) continue;
            throw std::runtime_error(fs::exists(word) ? word + " is not executable" : "cannot find " + word);
        }
        const Invocation found{*file, Words(words.begin() + static_cast<std::ptrdiff_t>(at) + 1, words.end()),
                               settings};
        if (!line.launcher && is_launcher(*file)) {
            line.launcher = found;
        } else if (is_wrapper(*file)) {
            const auto is_pid = [](const std::string& option) { return option == "-p" || option.starts_with("--pid"); };
            line.own_pids |= file->filename() == "unshare" && std::ranges::any_of(found.arguments, is_pid);
        } else if (!follows_option || word.find('/') != std::string::npos || looks_like_job(found)) {
            line.programs.push_back(found);
            return true;
        } else {
            doubtful = found;
        }
    }
    if (doubtful) line.programs.push_back(*doubtful);
    return doubtful.has_value();
}

}  // namespace

CommandLine read_command_line(const Words& words) {
    CommandLine line;
    Settings settings;
    for (auto start = words.begin(); start != words.end();) {
        const auto end = std::find(start, words.end(), ":");
        const bool has_program = read_part({start, end}, line, settings);
        // A component of a heterogeneous step that names none runs the next one's.
        const bool borrows = end != words.end() && line.launcher && line.launcher->file.filename() == "srun";
        if (!has_program && !borrows)
            throw std::runtime_error("cannot find a program to run in this command; is it on PATH, and executable?");
        if (!line.launcher || end == words.end()) break;
        start = end + 1;
    }
    return line;
}

bool is_container_runtime(const fs::path& file) {
    const std::set<std::string> names{"apptainer", "singularity", "podman", "podman-hpc",
                                      "docker",    "shifter",     "ch-run", "enroot"};
    return names.contains(file.filename());
}

bool is_python(const fs::path& file) {
    const std::string name = file.filename();
    return name.starts_with("python") && name.find_first_not_of("0123456789.td", 6) == std::string::npos;
}

std::optional<Invocation> interpreter_of(const Invocation& script) {
    std::ifstream file(script.file);
    std::string line(256, '\0');
    file.getline(line.data(), std::ssize(line));
    if (!line.starts_with("#!")) return std::nullopt;
    std::istringstream words(line.substr(2, line.find('\0') - 2));
    for (std::string word; words >> word;) {
        if (word.starts_with('-') || fs::path(word).filename() == "env") continue;
        if (const auto interpreter = find_executable(word, script.settings, false))
            return Invocation{*interpreter, {script.file}, script.settings};
        throw std::runtime_error("cannot find " + word + ", which " + script.file.string() + " starts with");
    }
    return std::nullopt;
}

}  // namespace rollcall::doctor
