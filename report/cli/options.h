// What several subcommands share.
#pragma once

#include <memory>

#include "cli/commands.h"
#include "load/run_folder.h"
#include "model/job.h"
#include "model/report.h"
#include "watch/settings.h"

namespace rollcall::cli {

// Nothing stands for "never".
struct Threshold {
    std::optional<model::Severity> severity = model::Severity::error;

    Option option();
    [[nodiscard]] int status_for(const model::Report& report) const;
};

// `--ignore`, which adds to ROLLCALL_IGNORE.
Option ignore_option();
// The operand D. Until it is given, `folder` is the default.
Option folder_operand(std::string& folder);
std::string default_folder();

// The word among `choices`, in any letter case. Throws for any other.
std::string one_of(const Words& choices, const std::string& text);
// "; did you mean X?" if one of the known words is a slip of the hand away.
std::string suggestion(const Words& known, const std::string& text);

// Throws for a bad variable, and warns of a misspelt one.
watch::Settings settings_from_environment();

// The run's logs, with fresh snapshots from every host that is still at work. Throws if none can be read.
model::Run collect(const load::RunFolder& folder);

// Throws if it cannot all be written.
void write_output(std::string_view text);
// Under GitHub Actions, attaches the findings to their lines.
void annotate(const model::Report& report);

}  // namespace rollcall::cli
