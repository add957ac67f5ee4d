// Lays a transcript out in columns, wrapping what a terminal is too narrow for.
#include "render/log.h"

#include <algorithm>

#include "model/words.h"
#include "render/terminal.h"
#include "render/transcript.h"

namespace rollcall::render {
namespace {

using Lines = std::vector<std::string>;

constexpr std::size_t rows_around_difference = 10;
constexpr std::size_t narrowest = 24;
constexpr std::size_t widest = 76;

std::string in_words(const CallLine& line) {
    if (line.call.empty()) return "(" + line.details + ")";
    std::string text = std::string(2 * std::size_t{line.depth}, ' ') + line.call;
    if (!line.details.empty()) text += " " + line.details;
    if (!line.site.empty()) text += "  " + line.site;
    if (!line.state().empty()) text += fmt::format("  <- {}", line.state());
    return printable(text);
}

Lines lines_of(const Cell& cell, std::size_t columns) {
    Lines lines;
    for (const CallLine& line : cell) {
        const std::string text = in_words(line);
        const std::size_t indent = text.find_first_not_of(' ');
        if (width(text) <= columns) {
            lines.push_back(text);
            continue;
        }
        const std::size_t first = lines.size();
        for (const std::string& part : wrapped(text.substr(indent), columns - std::min(indent + 4, columns / 2))) {
            lines.push_back(std::string(indent + (lines.size() == first ? 0 : 4), ' ') +
                            part.substr(std::min(part.find_first_not_of(' '), part.size())));
        }
    }
    return lines;
}

std::string one_rank(const Cohort& cohort, const Transcript& transcript, bool colour) {
    const model::Process& process = *cohort.speaker;
    std::string out = styled(colour, "1",
                             printable(fmt::format("{}: {}, process {} on {}, {}", cohort.title(), process.program,
                                                   process.pid, process.host, model::counted(process.calls, "call")))) +
                      "\n";
    const std::size_t digits = std::to_string(process.calls).size() + 2;
    for (const TranscriptRow& row : transcript.rows) {
        if (row.cells.empty()) out += fmt::format("{:>{}}  ({})\n", "", digits, row.remark);
        for (const CallLine& line : row.cells.empty() ? Cell() : row.cells.front()) {
            const bool notable = !line.state().empty();
            out += fmt::format("{:>{}}  {}\n", line.serial != 0 ? std::to_string(line.serial) : "", digits,
                               styled(colour && (notable || line.depth > 0), notable ? "1;33" : "2", in_words(line)));
        }
    }
    return out;
}

std::string beside(const std::vector<Lines>& cells, const std::vector<std::size_t>& widths, std::string_view margin) {
    std::string out;
    for (std::size_t line = 0; line < std::ranges::max(cells, {}, &Lines::size).size(); ++line) {
        std::string text(margin);
        for (std::size_t at = 0; at < cells.size(); ++at) {
            const std::string part = line < cells[at].size() ? cells[at][line] : "";
            text += (at == 0 ? "" : " | ") + part + std::string(widths[at] - std::min(widths[at], width(part)), ' ');
        }
        out += text.substr(0, text.find_last_not_of(' ') + 1) + "\n";
    }
    return out;
}

std::string side_by_side(const std::vector<Cohort>& cohorts, const Transcript& transcript, const LogStyle& style) {
    const std::size_t share =
        style.columns == 0 ? widest : std::max((style.columns + 1) / cohorts.size(), narrowest + 3) - 3;
    std::vector<std::size_t> widths;
    std::vector<Lines> titles;
    for (std::size_t at = 0; at < cohorts.size(); ++at) {
        titles.push_back(wrapped(cohorts[at].title() + (cohorts[at].speaker == nullptr ? ": no log" : ""), share));
        std::size_t longest = width(std::ranges::max(titles.back(), {}, width));
        for (const TranscriptRow& row : transcript.rows) {
            for (const CallLine& line : row.cells.empty() ? Cell() : row.cells[at])
                longest = std::max(longest, width(in_words(line)));
        }
        widths.push_back(std::min(longest, share));
    }
    std::string out = styled(style.colour, "1", beside(titles, widths, "  "));
    for (const TranscriptRow& row : transcript.rows) {
        std::vector<Lines> cells;
        for (std::size_t at = 0; at < row.cells.size(); ++at) cells.push_back(lines_of(row.cells[at], widths[at]));
        out += cells.empty() ? "  (" + row.remark + ")\n"
               : row.first_difference
                   ? styled(style.colour, "1;31", "> first difference\n" + beside(cells, widths, "> "))
                   : beside(cells, widths, "  ");
    }
    if (transcript.difference_lost)
        return out + "\nThese ranks' collectives differ among the calls that were not kept.\n";
    return out + (transcript.differs()
                      ? ""
                      : "\nThere is no difference to mark among the collectives that these ranks share.\n");
}

}  // namespace

std::string log(const model::Job& job, const std::vector<Cohort>& cohorts, const LogStyle& style) {
    Transcript transcript(job, cohorts);
    if (!style.all) transcript.fold_loops();
    const std::string files = transcript.folder.empty() ? "" : "\nFiles are in " + printable(transcript.folder) + "\n";
    if (cohorts.size() == 1 && cohorts.front().speaker != nullptr)
        return one_rank(cohorts.front(), transcript, style.colour) + files;
    if (!style.all) transcript.cut(rows_around_difference);
    return side_by_side(cohorts, transcript, style) + files;
}

}  // namespace rollcall::render
