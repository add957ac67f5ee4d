// Writes the man page from the commands' own descriptions.
#include "cli/commands.h"
#include "cli/variables.h"

namespace rollcall::cli {
namespace {

// Troff would turn these into typographic marks, which cannot be pasted into a shell.
std::string plain(std::string_view text) {
    std::string out = "\\&";
    for (const char c : text) {
        out += c == '-' ? "\\-" : c == '\\' ? "\\e" : c == '\'' ? "\\(aq" : c == '`' ? "\\(ga" : std::string(1, c);
    }
    return out;
}

std::string item(std::string_view term, std::string_view meaning) {
    return ".TP\n\\fB" + plain(term) + "\\fR\n" + plain(meaning) + "\n";
}

}  // namespace

std::string man_page(const std::vector<Command>& commands) {
    std::string page = ".TH ROLLCALL 1 \"\" \"rollcall " ROLLCALL_VERSION "\"\n.nh\n.ad l\n.SH NAME\nrollcall \\- ";
    page += std::string(purpose) + "\n.SH SYNOPSIS\n.nf\n";
    for (const Command& command : commands)
        page += "\\fBrollcall " + command.name + "\\fR " + plain(command.usage) + "\n";
    page +=
        ".fi\n.SH DESCRIPTION\n"
        "A preloaded library records each rank's MPI and HDF5 calls, with the line that made them.\n"
        "When the job stalls or ends, rollcall compares the records and reports the cause, then where each rank is.\n"
        "An \\fBerror\\fR is proved from the logs, a \\fBwarning\\fR is a hazard or an unproved stall, and a "
        "\\fBnote\\fR is context.\n.SH COMMANDS\n";
    for (const Command& command : commands) {
        page += ".SS " + command.name + "\n" + plain(command.summary) + ".\n";
        for (const Option& option : command.options) {
            page += item((option.short_name.empty() ? "" : option.short_name + ", ") + option.name +
                             (option.value.empty() ? "" : " " + option.value),
                         option.help + ".");
        }
        page += ".PP\n.EX\n";
        for (const std::string& example : command.examples) page += plain(example) + "\n";
        page += ".EE\n";
    }
    page += ".SH ENVIRONMENT\n";
    for (const Variable& variable : variables) page += item(variable.name, variable.meaning);
    page += item("NO_COLOR", "Turns colour off. There is colour only on a terminal.");
    page += item("GITHUB_ACTIONS", "If true, run and report also write each finding as an annotation.");
    page += ".SH EXIT STATUS\nIf the job's own status is not 0, run exits with that, unless it ended the job itself.\n";
    page += item("66", "There is a finding at or above --fail-on; or doctor found a problem.");
    page += item("124", "run ended a hung job.");
    page += item("125", "rollcall itself failed, or was given a bad option or variable.");
    page += item("126, 127", "run could not start the command, or could not find it.");
    return page + ".SH SEE ALSO\nThe manual is in \\fIshare/doc/rollcall\\fR, under the installation's prefix.\n";
}

}  // namespace rollcall::cli
