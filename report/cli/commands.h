// The subcommands, as plain data. The parser, the man page and shell completion all read this one description.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace rollcall::cli {

inline constexpr int findings_status = 66;
inline constexpr int failure_status = 125;
inline constexpr const char* purpose = "says why an MPI or parallel HDF5 job hangs, and at which of your lines";

using Words = std::vector<std::string>;

struct Option {
    std::string name;   // "--timeout", or "D" for an operand
    std::string value;  // what the help calls its value; empty for a flag
    std::string help;
    // Called for each use. Throws std::invalid_argument, saying what would be right.
    std::function<void(const std::string&)> take;
    Words choices = {};  // for completion
    std::string short_name = {};

    [[nodiscard]] bool is_operand() const { return !name.starts_with('-'); }
};

struct Command {
    std::string name;
    std::string usage;
    std::string summary;
    std::vector<Option> options;
    Words examples;
    // Returns the exit status.
    std::function<int(const Words& job)> run;
    bool takes_job = false;  // `-- COMMAND...`
};

Command run_command();
Command attach_command();
Command status_command();
Command report_command();
Command log_command();
Command explain_command();
Command doctor_command();

// Reads the command line and carries it out. Throws std::invalid_argument for a bad one.
int dispatch(const std::vector<Command>& commands, const Words& words);

// In troff.
std::string man_page(const std::vector<Command>& commands);
// What the last of these words could become, one a line. Nothing leaves it to the shell's file names.
std::string completions(const std::vector<Command>& commands, const Words& words);

}  // namespace rollcall::cli
