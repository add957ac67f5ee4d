// Answers the shells' completion scripts.
#include <algorithm>

#include "cli/commands.h"

namespace rollcall::cli {
namespace {

Words candidates(const std::vector<Command>& commands, const Words& words) {
    Words all{"--help"};
    if (words.size() == 1) {
        all.emplace_back("--version");
        for (const Command& command : commands) all.push_back(command.name);
        return all;
    }
    const auto command = std::ranges::find(commands, words.front(), &Command::name);
    if (command == commands.end() || std::find(words.begin(), words.end() - 1, "--") != words.end() - 1) return {};
    // Bash makes three words of --format=json.
    const std::string& before = words[words.size() - (words[words.size() - 2] == "=" ? 3 : 2)];
    Words operands;
    for (const Option& option : command->options) {
        if (option.name == before && !option.value.empty()) return option.choices;
        if (option.is_operand()) {
            operands = option.choices;
        } else {
            all.push_back(option.name);
        }
    }
    return words.back().starts_with('-') ? all : operands;
}

}  // namespace

std::string completions(const std::vector<Command>& commands, const Words& words) {
    std::string lines;
    for (const std::string& word : candidates(commands, words)) {
        if (word.starts_with(words.back())) lines += word + "\n";
    }
    return lines;
}

}  // namespace rollcall::cli
