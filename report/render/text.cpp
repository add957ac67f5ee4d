// Lays the report out in at most about fifty lines, however many ranks there are.
#include "render/text.h"

#include <algorithm>
#include <utility>

#include "model/words.h"
#include "render/terminal.h"

namespace rollcall::render {
namespace {

using namespace model;
using Row = std::vector<std::string>;

constexpr std::size_t line_width = 100;
constexpr std::size_t most_rows = 8;
constexpr std::size_t most_frames = 5;
constexpr std::size_t lines_for_findings = 16;

class Page {
  public:
    explicit Page(bool colour) : colour_(colour) {}

    [[nodiscard]] std::string styled(std::string_view code, const std::string& text) const {
        return render::styled(colour_, code, text);
    }

    void line(std::string_view text = {}) {
        out.append(text.substr(0, text.find_last_not_of(' ') + 1)).append("\n");
        ++lines;
    }

    void paragraph(const std::string& text) {
        for (const std::string& part : wrapped(text, line_width - 2)) line("  " + part);
    }

    void table(std::vector<Row> rows, std::size_t limit = most_rows) {
        const std::size_t left_out = rows.size() > limit ? rows.size() - limit + 1 : 0;
        rows.resize(rows.size() - left_out);
        std::vector<std::size_t> widths;
        for (Row& row : rows) {
            widths.resize(std::max(widths.size(), row.size()));
            for (std::size_t at = 0; at < row.size(); ++at)
                widths[at] = std::max(widths[at], width(row[at] = printable(row[at])));
        }
        for (const Row& row : rows) {
            std::string text;
            for (std::size_t at = 0; at < row.size(); ++at) {
                if (widths[at] > 0) text += "  " + row[at] + std::string(widths[at] - width(row[at]), ' ');
            }
            line(text);
        }
        if (left_out > 0) line(fmt::format("  and {} more; `{} --format json` lists all", left_out, command));
    }

    std::string out;
    std::size_t lines = 0;
    std::string_view command = "rollcall report";

  private:
    bool colour_;
};

std::string ranks_cell(const Report& report, const RankSet& ranks) {
    if (report.ranks <= 1) return {};
    return ranks.size() == 1 ? "rank  " + ranks.text() : ranks.words();
}

std::string site_cell(const std::optional<Site>& site) { return site ? site->trail() : ""; }

void add_stack(Page& page, const Group& group) {
    // The frames that matter are the user's, and the few just inside them.
    const auto users = std::ranges::find(group.stack, group.site);
    const auto first = users == group.stack.end() ? group.stack.begin()
                                                  : users - std::min<std::ptrdiff_t>(2, users - group.stack.begin());
    std::vector<Row> rows;
    for (auto frame = first; frame != group.stack.end() && rows.size() < most_frames; ++frame) {
        rows.push_back({rows.empty() ? "  now in" : "  from", frame->line != 0 ? frame->function : "", frame->words()});
    }
    if (rows.size() < 2) return;
    page.line();
    page.table(rows);
}

void add_callers(Page& page, const Site& site) {
    constexpr std::size_t most_callers = 4;
    const std::vector<Site> callers = site.callers();
    std::string text;
    for (std::size_t at = 0; at < std::min(callers.size(), most_callers + 1); ++at) {
        text += (at == 0 ? "    called from " : " < ") + (at < most_callers ? printable(callers[at].words()) : "...");
    }
    if (!text.empty()) page.line(text);
}

void add_finding(Page& page, const Report& report, const Finding& finding) {
    constexpr std::array colours{"1;36", "1;33", "1;31"};
    const bool brief = page.lines > lines_for_findings && !report.sampling;
    page.line(fmt::format(
        "rollcall: {}: {} [{}]",
        page.styled(colours[static_cast<std::size_t>(finding.severity)], std::string(name(finding.severity))),
        page.styled("1", printable(finding.summary) +
                             (brief && finding.culprit ? ", at " + printable(finding.culprit->words()) : "")),
        name(finding.kind)));
    if (brief) return;
    std::vector<Row> rows;
    bool culprit_shown = false;
    for (const Group& group : finding.groups) {
        culprit_shown = culprit_shown || (group.site == finding.culprit && rows.size() < most_rows - 1);
        rows.push_back({ranks_cell(report, group.ranks), group.call, group.detail, site_cell(group.site)});
    }
    if (!rows.empty()) page.line();
    page.table(rows);
    if (finding.culprit) {
        const std::string source = printable(finding.culprit->source.substr(0, 2 * line_width));
        const std::size_t indent = source.find_first_not_of(' ');
        if (indent != std::string::npos) {
            // The number alone would not say which file.
            const bool one_file = std::ranges::all_of(finding.groups, [&](const Group& group) {
                return !group.site || group.site->file == finding.culprit->file;
            });
            page.line();
            page.line(fmt::format(
                "    {} | {}",
                culprit_shown && one_file ? std::to_string(finding.culprit->line) : printable(finding.culprit->words()),
                source.substr(indent)));
        }
        add_callers(page, *finding.culprit);
    }
    if (!finding.groups.empty()) add_stack(page, finding.groups.front());
    if (!finding.advice.empty()) {
        page.line();
        page.paragraph(printable(finding.advice));
    }
    page.line();
}

void add_roll_call(Page& page, const Report& report) {
    const bool finished = report.outcome == Outcome::finished;
    page.line(page.styled("1", finished && !report.reaches(Severity::warning)
                                   ? "rollcall: no fault found; " + totals(report)
                                   : roll_heading(report)));
    std::vector<Row> rows;
    for (const Group& group : report.whereabouts) {
        if (!finished || group.state == Standing::silent)
            rows.push_back(
                {ranks_cell(report, group.ranks), std::string(name(group.state)), group.detail, site_cell(group.site)});
    }
    page.table(rows, report.sampling ? 12 : 6);
    const bool had_rows = !std::exchange(rows, {}).empty();
    for (const ScopeRoll& scope : report.roll) {
        for (const RollGroup& group : std::span(scope.groups).first(std::min<std::size_t>(scope.groups.size(), 3))) {
            rows.push_back({&group == scope.groups.data() ? scope.scope : "", ranks_cell(report, group.ranks),
                            roll_in_words(group)});
        }
    }
    if (had_rows && !rows.empty()) page.line();
    page.table(rows, finished ? 5 : 7);
}

// From stacks, the roll call is the evidence. It comes first, and the findings do not repeat its rows.
std::string sampled_text(const Report& report, bool colour) {
    Page page(colour);
    page.command = "rollcall attach";
    add_roll_call(page, report);
    page.line();
    for (Finding finding : report.findings) {
        finding.groups.clear();
        add_finding(page, report, finding);
    }
    page.out.pop_back();
    return page.out;
}

}  // namespace

std::string roll_in_words(const RollGroup& group) {
    const std::string calls = group.entered == 0 ? "no collective" : counted(group.entered, "collective");
    if (group.state == Standing::silent) return "silent";
    if (group.state == Standing::inside) return fmt::format("entered {}; now inside {}", calls, group.call);
    return "entered " + calls + (group.call.empty() ? "" : ", last " + group.call) +
           (group.state == Standing::closed                        ? "; closed it"
            : group.state == Standing::absent && group.entered > 0 ? "; absent from the next"
                                                                   : "");
}

std::string totals(const Report& report) {
    if (report.sampling) {
        return fmt::format("{}, {} in {}", counted(report.ranks, "rank"), counted(report.sampling->samples, "sample"),
                           duration(report.sampling->milliseconds));
    }
    return fmt::format("{}{}, {} recorded", report.jobs > 1 ? counted(report.jobs, "job") + ", " : "",
                       report.ranks > 1 ? counted(report.ranks, "rank") : "1 process",
                       counted(report.calls_recorded, "call"));
}

std::string roll_heading(const Report& report) {
    if (report.sampling) return "Roll call, from the stacks: " + totals(report);
    switch (report.outcome) {
        case Outcome::hung:
            return fmt::format("Roll call, after {} without progress", duration(report.stalled_ms));
        case Outcome::finished:
            return "Roll call, at the end: " + totals(report);
        case Outcome::died:
            return "Roll call, when the job ended: " + totals(report);
        default:
            return "Roll call, now: " + totals(report) +
                   (report.stalled_ms >= settled_ms ? "; the longest wait so far is " + duration(report.stalled_ms)
                                                    : "");
    }
}

std::string particulars(const Finding& finding) {
    Page page(false);
    std::vector<Row> rows;
    rows.reserve(finding.groups.size());
    for (const Group& group : finding.groups)
        rows.push_back({group.ranks.words(), group.call, group.detail, site_cell(group.site)});
    page.table(rows);
    page.paragraph(printable(finding.advice));
    return page.out;
}

std::string time_in_words(const TimeAtLine& line) {
    return line.holding_up > 0 ? fmt::format("late, costing {} of the job's time", percent(line.holding_up))
                               : fmt::format("waited for {} of the time", percent(line.waiting));
}

std::string times_text(const Report& report, bool colour) {
    constexpr std::size_t most_lines = 4;
    const std::vector<TimeAtLine>& lines = report.times.lines;
    if (lines.empty() || report.times.watched_ms < settled_ms) return {};
    Page page(colour);
    page.line();
    page.line(page.styled("1", "Waits, over " + duration(report.times.watched_ms)));
    std::vector<Row> rows;
    for (const TimeAtLine& line : std::span(lines).first(std::min(lines.size(), most_lines)))
        rows.push_back({ranks_cell(report, line.ranks), line.call, time_in_words(line), site_cell(line.site)});
    page.table(rows);
    return page.out;
}

std::string text(const Report& report, bool colour) {
    if (report.sampling) return sampled_text(report, colour);
    Page page(colour);
    constexpr std::size_t most_findings = 6;
    for (const Finding& finding : std::span(report.findings).first(std::min(report.findings.size(), most_findings))) {
        add_finding(page, report, finding);
    }
    if (report.findings.size() > most_findings)
        page.line(fmt::format("rollcall: and {} more; `rollcall report --format json` lists all",
                              report.findings.size() - most_findings));
    if (page.lines > 0 && !page.out.ends_with("\n\n")) page.line();
    if (report.jobs > 0) add_roll_call(page, report);
    if (report.reaches(Severity::warning) && report.jobs > 0 && !report.folder.empty()) {
        page.line();
        page.line("Logs: " + printable(report.folder));
        page.line(fmt::format("More: `rollcall explain {}`, `rollcall log`, `rollcall report --format html`",
                              name(report.findings.front().kind)));
    }
    return page.out;
}

}  // namespace rollcall::render
