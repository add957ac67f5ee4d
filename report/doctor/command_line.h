// Finds the launcher and the programs in a job's command line.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace rollcall::doctor {

using Words = std::vector<std::string>;
using Settings = std::map<std::string, std::string>;

struct Invocation {
    std::filesystem::path file;
    Words arguments;
    Settings settings;  // variables that the command line sets for it
};

struct CommandLine {
    std::optional<Invocation> launcher;
    std::vector<Invocation> programs;  // several where a colon divides the ranks between them
    bool own_pids = false;             // `unshare --pid` is among its words
};

// Throws if no program can be found.
CommandLine read_command_line(const Words& words);

// Such as apptainer. The job's own program is inside its image.
bool is_container_runtime(const std::filesystem::path& file);
bool is_python(const std::filesystem::path& file);
// The command in a script's "#!" line, with the script as its last argument. Nothing for a binary.
std::optional<Invocation> interpreter_of(const Invocation& script);

}  // namespace rollcall::doctor
