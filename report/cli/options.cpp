// Shared options, and the checks on what users type.
#include "cli/options.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "cli/variables.h"
#include "format/settings.h"
#include "load/kept_lines.h"
#include "load/load.h"
#include "render/annotations.h"
#include "render/terminal.h"
#include "watch/host.h"

namespace rollcall::cli {
namespace {

std::string variable(const char* name) {
    const char* value = std::getenv(name);
    return value != nullptr ? value : "";
}

std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t at = 0; at < b.size(); ++at) {
            const std::size_t best = std::min({row[at] + 1, row[at + 1] + 1, diagonal + (letter == b[at] ? 0 : 1)});
            diagonal = std::exchange(row[at + 1], best);
        }
    }
    return row.back();
}

}  // namespace

std::string one_of(const Words& choices, const std::string& text) {
    std::string word = watch::normalized(text);
    if (std::ranges::find(choices, word) != choices.end()) return word;
    std::string list;
    for (const std::string& choice : choices)
        list += (list.empty() ? "" : &choice == &choices.back() ? " or " : ", ") + choice;
    throw std::invalid_argument(fmt::format("'{}' is not {}", text, list));
}

std::string suggestion(const Words& known, const std::string& text) {
    const auto distance = [&](const std::string& word) {
        return edit_distance(watch::normalized(word), watch::normalized(text));
    };
    const auto nearest = std::ranges::min_element(known, {}, distance);
    return nearest != known.end() && distance(*nearest) <= 2 ? "; did you mean " + *nearest + "?" : "";
}

Option Threshold::option() {
    const Words choices{"error", "warning", "never"};
    const auto take = [this, choices](const std::string& text) {
        const std::string word = one_of(choices, text);
        severity = word == "warning" ? model::Severity::warning : model::Severity::error;
        if (word == "never") severity.reset();
    };
    return {"--fail-on", "S", "Exit with 66 for a finding this severe: error (default), warning or never", take,
            choices};
}

int Threshold::status_for(const model::Report& report) const {
    return severity && report.reaches(*severity) ? findings_status : 0;
}

Option ignore_option() {
    const auto take = [](const std::string& rule) {
        watch::parse_ignored(rule);
        const std::string before = variable("ROLLCALL_IGNORE");
        setenv("ROLLCALL_IGNORE", (before.empty() ? rule : before + "," + rule).c_str(), 1);
    };
    return {"--ignore", "KIND[:FILE-GLOB]",
            "Leave out findings of a kind, everywhere or in files that match; may be repeated", take,
            Words(model::kind_names.begin(), model::kind_names.end())};
}

std::string default_folder() {
    const std::string setting = variable("ROLLCALL_DIR");
    return setting.empty() ? format::default_folder : format::expand_home(setting);
}

Option folder_operand(std::string& folder) {
    folder = default_folder();
    return {"D", "", "A run, or a folder of runs whose latest is taken (default: ROLLCALL_DIR, or rollcall-logs)",
            [&folder](const std::string& text) { folder = format::expand_home(text); }};
}

watch::Settings settings_from_environment() {
    Words known;
    for (const Variable& entry : variables) known.emplace_back(entry.name);
    for (char** entry = environ; *entry != nullptr; ++entry) {
        const std::string name(*entry, std::strcspn(*entry, "="));
        if (!name.starts_with("ROLLCALL_") || std::ranges::find(known, name) != known.end()) continue;
        // Only near misses: a module system may set ROLLCALL_ROOT and the like.
        if (const std::string meant = suggestion(known, name); !meant.empty())
            spdlog::warn("{} has no effect{}", render::printable(name), meant);
    }
    return watch::Settings::from_environment();
}

model::Run collect(const load::RunFolder& folder) {
    model::Run run = load::load_run(folder, watch::call_the_roll(folder, load::Order::full));
    if (run.jobs.empty() && !run.damage.empty())
        throw std::runtime_error("cannot read the logs in " + run.folder + ": " + run.damage.front());
    // Nothing else may get to do so, if the job is killed outright or has been.
    if (folder.is_own() && !folder.has(load::RunFolder::ended))
        load::keep_lines(folder, "asked", run, std::chrono::seconds(1));
    return run;
}

void write_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
}

void annotate(const model::Report& report) {
    // The runner reads both streams, and standard output may be a JSON or XML file.
    if (variable("GITHUB_ACTIONS") == "true")
        std::fputs(render::annotations(report, variable("GITHUB_WORKSPACE")).c_str(), stderr);
}

}  // namespace rollcall::cli
