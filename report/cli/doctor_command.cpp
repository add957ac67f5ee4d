// `rollcall doctor`
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/options.h"
#include "cli/variables.h"
#include "doctor/examine.h"
#include "launch/environment.h"
#include "render/terminal.h"

namespace rollcall::cli {
namespace {

using doctor::Verdict;
using render::printable;

std::string facts_of(const doctor::Examination& found) {
    std::size_t widest = 0;
    for (const doctor::Fact& fact : found.facts) widest = std::max(widest, fact.path.empty() ? 0 : fact.what.size());
    std::string text;
    for (const doctor::Fact& fact : found.facts) {
        text += printable(fmt::format("{:<12}{:<{}}{}", fact.subject, fact.what, fact.path.empty() ? 1 : widest + 2,
                                      fact.path)) +
                "\n";
    }
    return text;
}

std::string verdicts_of(doctor::Examination found, bool colour) {
    constexpr std::array<std::pair<const char*, const char*>, 3> grades{
        {{"ok", "32"}, {"limit", "1;33"}, {"problem", "1;31"}}};
    std::ranges::stable_sort(found.verdicts, std::greater(), &Verdict::grade);
    std::string text;
    for (const Verdict& verdict : found.verdicts) {
        auto [label, code] = grades[static_cast<std::size_t>(verdict.grade)];
        for (const std::string& line : render::wrapped(printable(verdict.text), 88))
            text += render::styled(colour, code, fmt::format("{:<12}", std::exchange(label, ""))) + line + "\n";
    }
    return text;
}

std::string batch_script(const Words& job) {
    launch::Variables settings = launch::loading_variables(false);
    for (const Variable& variable : variables) {
        if (const char* value = std::getenv(variable.name)) settings[variable.name] = value;
    }
    settings["ROLLCALL_DIR"] = std::filesystem::absolute(default_folder()).lexically_normal();
    launch::forward_to_other_hosts(settings);
    std::string text;
    for (const auto& [name, value] : settings) text += fmt::format("  export {}={}\n", name, render::shell_word(value));
    text += " ";
    for (const std::string& word : job) text += " " + render::shell_word(word);
    return text + "\n";
}

int examine(const Words& job) {
    settings_from_environment();
    const doctor::Examination found = doctor::examine(doctor::read_command_line(job));
    write_output(facts_of(found) + "\n" + verdicts_of(found, render::wants_colour(STDOUT_FILENO)) +
                 "\nIn a batch script, put `rollcall run --` before the command, or else use these lines:\n\n" +
                 batch_script(job));
    const auto is_problem = [](const Verdict& verdict) { return verdict.grade == Verdict::Grade::problem; };
    return std::ranges::any_of(found.verdicts, is_problem) ? findings_status : 0;
}

}  // namespace

Command doctor_command() {
    return {.name = "doctor",
            .usage = "-- COMMAND...",
            .summary = "Check what a job loads and what rollcall can see, without running it",
            .options = {},
            .examples = {"rollcall doctor -- mpirun -n 4 ./solver", "rollcall doctor -- srun python train.py"},
            .run = examine,
            .takes_job = true};
}

}  // namespace rollcall::cli
