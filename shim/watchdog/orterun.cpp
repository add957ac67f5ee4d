// Has Open MPI 4's mpirun pass the variables of `rollcall run` on to other hosts.
//
// It has three ways to be told, and refuses to start if they are mixed. Which one the user has taken can be seen only
// from inside mpirun, since a script may stand between it and `rollcall run`.
#include <algorithm>
#include <climits>
#include <cstring>
#include <span>
#include <string>

#include "common/saved_errno.h"
#include "common/small_file.h"

namespace rollcall::watchdog {
namespace {

constexpr std::string_view list_name = "mca_base_env_list";

// The value of an MCA parameter on the command line, which main() has yet to see.
char** parameter(std::span<char*> arguments, std::string_view name) {
    const auto found = std::ranges::find(arguments, name);
    return arguments.end() - found > 1 ? &found[1] : nullptr;
}

// Each name comes after a separator. `wanted` has them between commas, and ROLLCALL_ variables go without saying.
std::string names_to_pass(std::string_view wanted, char separator) {
    std::string names;
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::strcspn(*entry, "="));
        if (name.starts_with("ROLLCALL_") ||
            ("," + std::string(wanted) + ",").find("," + name + ",") != std::string::npos)
            names += separator + name;
    }
    return names;
}

bool listed_in_a_file(const std::string& prefix) {
    const char* home = std::getenv("HOME");
    const std::array<std::string, 3> paths{std::string(home != nullptr ? home : "") + "/.openmpi/mca-params.conf",
                                           prefix + "/etc/openmpi-mca-params.conf",
                                           "/etc/openmpi/openmpi-mca-params.conf"};
    return std::ranges::any_of(paths, [](const std::string& path) {
        std::string text = "\n" + read_small_file(path);
        std::erase_if(text, [](char c) { return c == ' ' || c == '\t'; });
        return text.find(std::string("\n").append(list_name).append("=")) != std::string::npos;
    });
}

void pass_on(std::string_view wanted, std::span<char*> arguments, const std::string& prefix) {
    char** given_separator = parameter(arguments, "mca_base_env_list_delimiter");
    const char* separator = given_separator ? *given_separator : std::getenv("OMPI_MCA_mca_base_env_list_delimiter");
    const std::string names = names_to_pass(wanted, separator != nullptr && *separator != '\0' ? *separator : ';');
    // The program may have an option of that name too.
    const auto names_file = [&](std::string_view option) {
        char** value = parameter(arguments, option);
        return value != nullptr && access(std::string(*value, std::strcspn(*value, ",")).c_str(), R_OK) == 0;
    };
    const bool tuned = names_file("--tune") || names_file("-tune") ||
                       parameter(arguments, "mca_base_envar_file_prefix") != nullptr ||
                       std::getenv("OMPI_MCA_mca_base_envar_file_prefix") != nullptr;
    if (char** list = parameter(arguments, list_name)) {
        *list = (new std::string(*list + names))->data();
    } else if (const char* before = std::getenv("OMPI_MCA_mca_base_env_list")) {
        setenv("OMPI_MCA_mca_base_env_list", (before + names).c_str(), 1);
    } else if (!tuned && !listed_in_a_file(prefix)) {
        // The list that a --tune file fills, which may be mixed with -x.
        setenv("OMPI_MCA_mca_base_env_list_internal", names_to_pass(wanted, ';').c_str() + 1, 0);
    }
}

[[gnu::constructor]] void on_load(int count, char** arguments) {
    const char* wanted = std::getenv("ROLLCALL_RUN_FORWARD");
    if (wanted == nullptr) return;
    const SavedErrno saved;
    std::array<char, PATH_MAX> path{};
    constexpr std::string_view orterun = "/bin/orterun";
    const std::string_view program(path.data(),
                                   std::max<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
    if (!program.ends_with(orterun)) return;
    pass_on(wanted, {arguments, static_cast<std::size_t>(count)},
            std::string(program.substr(0, program.size() - orterun.size())));
}

}  // namespace
}  // namespace rollcall::watchdog
