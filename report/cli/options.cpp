// Options that several subcommands share.
#include "cli/commands.h"
#include "format/settings.h"
#include "watch/host.h"
#include "watch/settings.h"

namespace rollcall::cli {
namespace {

std::optional<model::Severity> parse_fail_on(const std::string& text) {
    const std::string word = watch::normalized(text);
    if (word == "never") return std::nullopt;
    if (word == "error" || word == "warning")
        return word == "error" ? model::Severity::error : model::Severity::warning;
    throw std::invalid_argument("'" + text + "' is not error, warning or never");
}

}  // namespace

void add_fail_on(CLI::App& command, std::optional<model::Severity>& threshold) {
    threshold = model::Severity::error;
    command
        .add_option_function<std::string>(
            "--fail-on", [&threshold](const std::string& text) { threshold = parse_fail_on(text); },
            "Exit with 66 for a finding this severe: error (default), warning or never")
        ->type_name("S")
        ->check(accepted_by(parse_fail_on));
}

int status_for(const model::Report& report, std::optional<model::Severity> threshold) {
    return threshold && report.reaches(*threshold) ? findings_status : 0;
}

void add_ignore(CLI::App& command) {
    const auto add = [](const std::vector<std::string>& rules) {
        const char* before = std::getenv("ROLLCALL_IGNORE");
        std::string all = before != nullptr ? before : "";
        for (const std::string& rule : rules) all += (all.empty() ? "" : ",") + rule;
        setenv("ROLLCALL_IGNORE", all.c_str(), 1);
    };
    command
        .add_option_function<std::vector<std::string>>(
            "--ignore", add, "Leave out findings of a kind, everywhere or in files that match; may be repeated")
        ->type_name("KIND[:FILE-GLOB]")
        ->allow_extra_args(false)
        ->check(accepted_by(watch::parse_ignored));
}

void add_folder(CLI::App& command, std::string& folder) {
    const char* setting = std::getenv("ROLLCALL_DIR");
    folder = setting != nullptr && *setting != '\0' ? setting : format::default_folder;
    command
        .add_option("D", folder,
                    "A run, or a folder of runs whose latest is taken (default: ROLLCALL_DIR, or rollcall-logs)")
        ->type_name("");
}

load::RunFolder collect(const std::string& folder) {
    load::RunFolder run = load::RunFolder::find(folder);
    watch::call_the_roll(run, load::Order::full);
    return run;
}

std::vector<std::string> command_of(const CLI::App& command) {
    std::vector<std::string> words = command.remaining();
    const std::string help = " (see `rollcall " + command.get_name() + " --help`)";
    if (!words.empty() && words.front().starts_with('-'))
        throw std::invalid_argument("unknown option " + words.front() + help);
    if (words_after_dashes) {
        // A "--" inside the command is the command's.
        if (!words.empty()) words.emplace_back("--");
        words.insert(words.end(), words_after_dashes->begin(), words_after_dashes->end());
    }
    if (words.empty()) throw std::invalid_argument("give a command after --" + help);
    return words;
}

void write_output(std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
        throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
}

}  // namespace rollcall::cli
