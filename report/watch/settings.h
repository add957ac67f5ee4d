// What the user has asked for, by option or by variable.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "rules/analyse.h"

namespace rollcall::watch {

enum class OnHang : std::uint8_t { report, abort_deadlock, abort };

struct Settings {
    std::chrono::milliseconds timeout = std::chrono::seconds(60);
    OnHang on_hang = OnHang::report;
    std::vector<rules::Ignored> ignored;
    bool quiet = false;
    bool only_faults = false;  // quiet, and a healthy run leaves no folder
    bool under_run = false;    // `rollcall run` prints the reports
    std::string run_host;
    std::string spare_folder;  // on that host, for when the run's folder fails
    bool colour = false;

    // Whether the folder of a run with this report is to be removed.
    [[nodiscard]] bool discards(const model::Report& report) const;

    // A bad value leaves its default, and a line in `complaints`.
    static Settings from_environment(std::vector<std::string>& complaints);
    // Throws for a bad value.
    static Settings from_environment();
};

// These throw std::invalid_argument, saying what would be right.
std::chrono::milliseconds parse_duration(const std::string& text);
OnHang parse_on_hang(const std::string& text);
bool parse_switch(const std::string& text);
// KIND[:FILE-GLOB], several between commas.
std::vector<rules::Ignored> parse_ignored(const std::string& text);
model::Kind parse_kind(const std::string& text);

// In lower case, without spaces, and with '-' for '_'.
std::string normalized(std::string text);

}  // namespace rollcall::watch
