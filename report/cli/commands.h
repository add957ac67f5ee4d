// The subcommands. Each adds its options, and a callback that sets the exit status.
#pragma once

#include <CLI/CLI.hpp>

#include "load/run_folder.h"
#include "model/report.h"

namespace rollcall::cli {

inline constexpr int findings_status = 66;
inline constexpr int failure_status = 125;

void add_run(CLI::App& app, int& status);
void add_report(CLI::App& app, int& status);

// `--fail-on`. Nothing stands for "never".
void add_fail_on(CLI::App& command, std::optional<model::Severity>& threshold);
int status_for(const model::Report& report, std::optional<model::Severity> threshold);

// `--ignore`, which adds to ROLLCALL_IGNORE.
void add_ignore(CLI::App& command);
// The optional argument D.
void add_folder(CLI::App& command, std::string& folder);
// The run that D names, with fresh snapshots from every host that is still at work.
load::RunFolder collect(const std::string& folder);

// The words after a prefix command's own options. Throws if there are none, or if an option is unknown.
std::vector<std::string> command_of(const CLI::App& command);
// CLI11 would go on parsing after "--", so main() hands it only what comes before, and leaves the rest here.
inline std::optional<std::vector<std::string>> words_after_dashes;

// Turns a parser's exception into CLI11's complaint about that option.
template <class Parse>
CLI::Validator accepted_by(Parse parse) {
    return {[parse](const std::string& text) -> std::string {
                try {
                    parse(text);
                    return {};
                } catch (const std::invalid_argument& error) {
                    return error.what();
                }
            },
            ""};
}

// Throws if it cannot all be written.
void write_output(std::string_view text);

}  // namespace rollcall::cli
