// `rollcall explain`, from the manual's own pages in docs/findings.
#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <sstream>
#include <utility>

#include "cli/options.h"
#include "render/terminal.h"

namespace rollcall::cli {
namespace {

constexpr std::size_t line_width = 88;
constexpr std::string_view manual =
#include "embedded/findings.inc"
    ;

// A diff, whose removed lines are the fault.
struct Example {
    std::string language;
    std::string faulty;
    std::string corrected;
};

struct Explanation {
    Words paragraphs{""};  // the first is a one-line gist
    std::vector<Example> examples;
};

Example read_example(std::string language, std::istream& lines, bool colour) {
    Example example{std::move(language)};
    for (std::string line; std::getline(lines, line) && line != "```";) {
        const std::string code = line.empty() ? "" : line.substr(1);
        const bool removed = line.starts_with('-');
        const bool added = line.starts_with('+');
        if (!added) example.faulty += "    " + render::styled(colour && removed, "31", code) + "\n";
        if (!removed) example.corrected += "    " + render::styled(colour && added, "32", code) + "\n";
    }
    return example;
}

Explanation explanation_of(std::string_view kind, bool colour) {
    const std::size_t heading = manual.find(fmt::format("\n## {}\n", kind));
    if (heading == std::string_view::npos) throw std::logic_error(fmt::format("the manual does not cover {}", kind));
    std::istringstream lines(std::string(manual.substr(manual.find('\n', heading + 1))));
    Explanation found;
    Words& paragraphs = found.paragraphs;
    for (std::string line; std::getline(lines, line) && !line.starts_with('#');) {
        if (line.starts_with("```")) {
            // The paragraph before it is "C:", or the like.
            paragraphs.pop_back();
            const std::string label = std::exchange(paragraphs.back(), "");
            found.examples.push_back(read_example(label.substr(0, label.size() - 1), lines, colour));
        } else if (!line.empty()) {
            paragraphs.back() += (paragraphs.back().empty() ? "" : " ") + line;
        } else if (!paragraphs.back().empty()) {
            paragraphs.emplace_back();
        }
    }
    std::erase(paragraphs, "");
    return found;
}

std::string explain(std::string_view kind, bool colour) {
    const Explanation explanation = explanation_of(kind, colour);
    std::string text = render::styled(colour, "1", std::string(kind)) + "\n";
    for (const std::string& paragraph : explanation.paragraphs) {
        text += "\n";
        for (const std::string& line : render::wrapped(paragraph, line_width)) text += line + "\n";
    }
    for (const Example& example : explanation.examples) {
        text +=
            fmt::format("\n{}\n{}\n{}\n{}", render::styled(colour, "1", example.language + ", faulty:"), example.faulty,
                        render::styled(colour, "1", example.language + ", corrected:"), example.corrected);
    }
    return text;
}

std::string list_kinds() {
    std::string text;
    for (const std::string_view kind : model::kind_names)
        text += fmt::format("{:<23}{}\n", kind, explanation_of(kind, false).paragraphs.front());
    return text + "\n`rollcall explain KIND` says why, with examples.\n";
}

}  // namespace

Command explain_command() {
    const auto kind = std::make_shared<std::string>();
    const Words kinds(model::kind_names.begin(), model::kind_names.end());
    const auto take = [kind, kinds](std::string text) {
        // As pasted from a report.
        std::erase_if(text, [](char c) { return c == '[' || c == ']'; });
        try {
            *kind = name(watch::parse_kind(text));
        } catch (const std::invalid_argument&) {
            const std::string meant = suggestion(kinds, text);
            if (meant.empty()) throw;
            throw std::invalid_argument("'" + text + "' is not a kind of finding" + meant);
        }
    };
    return {.name = "explain",
            .usage = "[KIND]",
            .summary = "Say why a kind of finding is wrong, with examples",
            .options = {{"KIND", "", "The word in brackets after a finding (default: list them all)", take, kinds}},
            .examples = {"rollcall explain argument-mismatch", "rollcall explain"},
            .run = [kind](const Words&) {
                write_output(kind->empty() ? list_kinds() : explain(*kind, render::wants_colour(STDOUT_FILENO)));
                return 0;
            }};
}

}  // namespace rollcall::cli
