// Parses the command line. This is the only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>

#include "cli/options.h"
#include "render/terminal.h"

namespace rollcall::cli {
namespace {

// The same layout whatever the version of CLI11.
std::string entry(const std::string& term, const std::string& help, std::size_t column) {
    std::string text = "  " + term;
    std::size_t used = text.size();
    for (const std::string& line : render::wrapped(help, 80 - column)) {
        text += (used + 2 > column ? "\n" + std::string(column, ' ') : std::string(column - used, ' ')) + line;
        used = column;
    }
    return text + "\n";
}

std::string help_of(const std::vector<Command>& commands) {
    std::string text = std::string("rollcall ") + purpose + ".\n\nUsage: rollcall COMMAND [options]\n\nCommands:\n";
    for (const Command& command : commands) text += entry(command.name, command.summary, 12);
    text += "\nOptions:\n" + entry("-h, --help", "Print this, or after a command its own help", 15) +
            entry("--version", "Print the version", 15) + "\nExamples:\n";
    for (const Command& command : commands) text += "  " + command.examples.front() + "\n";
    return text;
}

std::string help_of(const Command& command) {
    std::string text = command.summary + ".\n\nUsage: rollcall " + command.name + " " + command.usage + "\n\n";
    for (const Option& option : command.options) {
        const std::string names = (option.short_name.empty() ? "" : option.short_name + ", ") + option.name;
        text += entry(names + (option.value.empty() ? "" : " " + option.value), option.help, 18);
    }
    text += entry("-h, --help", "Print this", 18) + "\nExamples:\n";
    for (const std::string& example : command.examples) text += "  " + example + "\n";
    return text;
}

void take_value(const Option& option, const std::string& value) {
    try {
        if (!option.value.empty() && (value.empty() || value.starts_with("--")))
            throw std::invalid_argument("needs a value");
        option.take(value);
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument((option.is_operand() ? "" : option.name + ": ") + error.what());
    }
}

[[noreturn]] void reject(const Command& command, const std::string& word) {
    if (!word.starts_with('-')) throw std::invalid_argument("unexpected argument '" + word + "'");
    Words known{"--help"};
    for (const Option& option : command.options) known.push_back(option.name);
    const std::string name = word.substr(0, word.find('='));
    throw std::invalid_argument("unknown option " + name + suggestion(known, name));
}

// Applies the options and returns the job's words, or nothing if help is asked for.
std::optional<Words> parse(const Command& command, const Words& words) {
    CLI::App app;
    app.allow_extras();
    if (command.takes_job) app.prefix_command();
    std::vector<std::pair<const Option*, CLI::Option*>> added;
    for (const Option& option : command.options) {
        if (option.is_operand()) continue;
        const std::string names = (option.short_name.empty() ? "" : option.short_name + ",") + option.name;
        CLI::Option* own = option.value.empty() ? app.add_flag(names)->disable_flag_override() : app.add_option(names);
        added.emplace_back(&option, own->take_all());
    }
    // CLI11 would go on parsing after "--".
    const auto dashes = std::ranges::find(words, "--");
    try {
        app.parse(Words(std::make_reverse_iterator(dashes), words.rend()));
    } catch (const CLI::Success&) {
        return std::nullopt;
    } catch (const CLI::ArgumentMismatch& error) {
        for (const auto& [option, own] : added) {
            if (std::string_view(error.what()).find(option->name.substr(2)) == std::string_view::npos) continue;
            throw std::invalid_argument(option->name +
                                        (option->value.empty() ? ": takes no value" : ": needs a value"));
        }
        throw std::invalid_argument(error.what());
    } catch (const CLI::ParseError& error) {
        throw std::invalid_argument(error.what());
    }
    for (const auto& [option, own] : added) {
        for (const std::string& value : own->results()) take_value(*option, value);
    }

    Words rest = app.remaining();
    for (const std::string& word : rest) {
        if (word.starts_with('-')) reject(command, word);
        if (command.takes_job) break;
    }
    // A "--" inside the job is the job's.
    if (dashes != words.end())
        rest.insert(rest.end(), dashes + (command.takes_job && !rest.empty() ? 0 : 1), words.end());
    if (command.takes_job && rest.empty()) throw std::invalid_argument("give a command after --");
    if (command.takes_job || rest.empty()) return rest;
    if (rest.size() > 1) reject(command, rest[1]);
    take_value(*std::ranges::find_if(command.options, &Option::is_operand), rest.front());
    return Words();
}

}  // namespace

int dispatch(const std::vector<Command>& commands, const Words& words) {
    if (words.empty()) {
        std::fputs(help_of(commands).c_str(), stderr);
        return failure_status;
    }
    const std::string& name = words.front();
    if (name == "help" && words.size() == 2) return dispatch(commands, {words[1], "--help"});
    if (name == "--help" || name == "-h" || name == "help") return write_output(help_of(commands)), 0;
    if (name == "--version") return write_output("rollcall " ROLLCALL_VERSION "\n"), 0;
    const auto command = std::ranges::find(commands, watch::normalized(name), &Command::name);
    if (command == commands.end()) {
        Words known{"--help", "--version"};
        for (const Command& other : commands) known.push_back(other.name);
        const std::string meant = suggestion(known, name);
        throw std::invalid_argument(
            "'" + name + "' is not a command" +
            (meant.empty() || name == "--" ? "; to check a job, use `rollcall run -- COMMAND...`" : meant) +
            " (see `rollcall --help`)");
    }
    std::optional<Words> job;
    try {
        job = parse(*command, {words.begin() + 1, words.end()});
    } catch (const std::invalid_argument& error) {
        throw std::invalid_argument(error.what() + (" (see `rollcall " + command->name + " --help`)"));
    }
    if (!job) return write_output(help_of(*command)), 0;
    return command->run(*job);
}

}  // namespace rollcall::cli
