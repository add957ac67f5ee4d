// Puts the page together. Its size depends on how many groups the ranks fall into, not on how many ranks there are.
#include "render/html.h"

#include <algorithm>
#include <utility>

#include "model/words.h"
#include "render/pictures.h"
#include "render/regions_picture.h"
#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::render {
namespace {

using namespace model;

constexpr std::string_view style =
#include "embedded/page_style.inc"
    ;
constexpr std::size_t most_cohorts = 8;
constexpr std::size_t most_findings = 50;
constexpr std::size_t most_listed = 40;
constexpr std::size_t rows_in_page_log = 100;

template <class T>
std::span<const T> first(const std::vector<T>& all, std::size_t most) {
    return std::span(all).first(std::min(all.size(), most));
}

std::string left_out(std::size_t count, std::size_t most) {
    return count <= most
               ? ""
               : fmt::format("<p class=hint>And {} more; <code>rollcall report --format json</code> lists all.</p>\n",
                             count - most);
}

std::string site_html(const std::optional<Site>& site) {
    return site ? fmt::format(R"(<span class=site title="{}">{}</span>)",
                              markup(site->file.empty() ? site->module : site->file), markup(site->words()))
                : "";
}

// Folded to the line that matters. It opens to every frame, with that line marked.
std::string path_html(const std::optional<Site>& site) {
    if (!site || !site->frames || site->frames->size() < 2) return site_html(site);
    std::string frames;
    for (const Site& frame : first(*site->frames, most_listed)) {
        const std::string text = (frame.line != 0 ? markup(frame.name()) + " " : "") + site_html(frame);
        frames += "<li>" + (frame.depth == site->depth ? "<strong>" + text + "</strong>" : text) + "</li>";
    }
    return fmt::format("<details><summary><span class=site>{}</span></summary><ol>{}</ol></details>",
                       markup(site->trail()), frames);
}

std::string excerpt(const Site& site) {
    if (!site.excerpt) return {};
    const int top = std::max(site.line - excerpt_context, 1);
    const std::vector<std::string>& lines = *site.excerpt;
    std::string out = "<figure class=source><figcaption>" + markup(site.file) + "</figcaption><pre>";
    for (int at = 0; at < std::ssize(lines); ++at) {
        out += fmt::format("<span{}><i>{}</i>{}\n</span>", top + at == site.line ? " class=culprit" : "", top + at,
                           markup(lines[at]));
    }
    return out + "</pre></figure>\n";
}

std::string groups_table(const std::vector<Group>& groups, bool with_state) {
    if (groups.empty()) return {};
    std::string out = "<table>\n";
    for (const Group& group : first(groups, most_listed)) {
        std::string stack;
        for (const Site& frame : first(group.stack, most_listed))
            stack += "<li>" + (frame.line != 0 ? markup(frame.function) + " " : "") + site_html(frame) + "</li>";
        out += fmt::format("<tr><th>{}<td>{}<td class=wide>{}{}<td>{}\n", markup(group.ranks.words()),
                           with_state ? markup(name(group.state)) : "<code>" + markup(group.call) + "</code>",
                           markup(group.detail),
                           stack.empty() ? "" : "<details><summary>stack</summary><ol>" + stack + "</ol></details>",
                           path_html(group.site));
    }
    return out + "</table>\n" + left_out(groups.size(), most_listed);
}

std::string finding_html(const Finding& finding) {
    return fmt::format(
        "<article class=\"finding {0}\"><p class=tags><span class=badge>{0}</span> <code>rollcall explain "
        "{1}</code></p>\n"
        "<h3>{2}</h3>\n{3}{4}{5}</article>\n",
        name(finding.severity), name(finding.kind), markup(finding.summary),
        groups_table(finding.groups, false) + regions_picture(finding),
        finding.culprit ? excerpt(*finding.culprit) : "",
        finding.advice.empty() ? "" : "<p class=advice>" + markup(finding.advice) + "</p>");
}

std::string roll_html(const Report& report) {
    std::string out = groups_table(report.whereabouts, true) + "<table class=scopes>\n";
    for (const ScopeRoll& scope : report.roll) {
        for (const RollGroup& group : first(scope.groups, most_cohorts)) {
            out += fmt::format("<tr><td class=scope>{}<th>{}<td class=wide>{}\n",
                               &group == scope.groups.data() ? markup(scope.scope) : "", markup(group.ranks.words()),
                               markup(roll_in_words(group)));
        }
        if (scope.groups.size() > most_cohorts)
            out += fmt::format("<tr><td><th><td class=hint>and {} more groups\n", scope.groups.size() - most_cohorts);
    }
    return out + "</table>\n";
}

std::string line_html(const CallLine& line) {
    if (line.call.empty()) return "<span class=hint>" + markup(line.details) + "</span>";
    return fmt::format("<b>{}</b> {} <span class=site>{}</span>{}", markup(line.call), markup(line.details),
                       markup(line.site), line.state().empty() ? "" : fmt::format(" <em>{}</em>", line.state()));
}

std::string cell_html(const Cell& cell, bool open) {
    if (cell.size() < 2) return cell.empty() ? "" : line_html(cell.front());
    std::string out = fmt::format("<details{}><summary>{}</summary>", open || cell.front().inside ? " open" : "",
                                  line_html(cell.front()));
    // The last of the inner calls is the one that a rank can be stuck in.
    const std::size_t skipped = cell.size() > most_listed ? cell.size() - most_listed : 0;
    if (skipped > 0) out += fmt::format("<div class=hint>{} before these</div>", counted(skipped, "call"));
    for (const CallLine& line : std::span(cell).subspan(1 + skipped)) out += "<div>" + line_html(line) + "</div>";
    return out + "</details>";
}

std::string log_html(const std::vector<Cohort>& cohorts, const Transcript& transcript) {
    std::string out = fmt::format("<div class=log><table style=\"min-width:{}em\"><thead><tr>", 20 * cohorts.size());
    for (const Cohort& cohort : cohorts)
        out += "<th>" + markup(cohort.title()) + (cohort.speaker == nullptr ? ": no log" : "");
    out += "</thead>\n";
    for (std::size_t at = 0; at < transcript.rows.size(); ++at) {
        const TranscriptRow& row = transcript.rows[at];
        out += fmt::format("<tr id=call{}{}>", at, row.first_difference ? " class=difference" : "");
        if (row.cells.empty()) out += fmt::format("<td colspan={} class=hint>{}", cohorts.size(), markup(row.remark));
        for (const Cell& cell : row.cells) out += "<td>" + cell_html(cell, row.first_difference);
        out += "\n";
    }
    return out + "</table></div>\n";
}

std::string section(std::string_view id, std::string_view title, std::string_view hint, const std::string& body) {
    return fmt::format("<section id={}><h2>{}</h2>\n<p class=hint>{}</p>\n<div class=card>{}</div></section>\n", id,
                       markup(title), hint, body);
}

std::string times_section(const Times& times) {
    if (times.lines.empty() || times.watched_ms < settled_ms) return {};
    std::vector<Group> rows;
    rows.reserve(times.lines.size());
    for (const TimeAtLine& line : times.lines) rows.push_back({line.ranks, line.call, time_in_words(line), line.site});
    return section(
        "times", "Where the time went",
        fmt::format("Sampled over {}. Ranks that waited about as long share a bar.", duration(times.watched_ms)),
        times_picture(times) + groups_table(rows, false));
}

std::string headline(const Report& report) {
    constexpr std::array verbs{"finished", "is running", "died", "hung"};
    std::string text = fmt::format("The job {}", verbs[static_cast<std::size_t>(report.outcome)]);
    const char* joint = ", with";
    for (const Severity severity : {Severity::error, Severity::warning}) {
        if (const auto count = std::ranges::count(report.findings, severity, &Finding::severity))
            text += fmt::format("{} {}", std::exchange(joint, " and"), counted(count, name(severity)));
    }
    return text;
}

std::string job_sections(const Job& job, const Report& report) {
    const std::vector<Cohort> groups = cohorts(job, report, most_cohorts);
    Transcript transcript(job, groups);
    transcript.fold_loops();
    transcript.cut(rows_in_page_log);
    std::string out = section(
        "calls", "Ranks by calls",
        "Time runs to the right, and the ranks' sides of a collective share a column. Point at a call to read it; "
        "click to find it in the log.",
        calls_picture(job, groups, transcript));
    if (!report.waits.empty() && (report.roll.empty() || report.roll.front().job == job.key())) {
        out += section("waits", "Who waits for whom",
                       "A solid arrow is a wait that is proved never to end. A dashed one may still end.",
                       waits_picture(groups, report));
    }
    out += section("roll", roll_heading(report), "Where each rank is, then who has entered what.", roll_html(report));
    std::string hint = "The MPI calls that HDF5 made are folded under its own call.";
    if (transcript.differs()) {
        hint += fmt::format(
            R"( <a href="#call{}">Go to the first difference.</a>)",
            std::ranges::find_if(transcript.rows, &TranscriptRow::first_difference) - transcript.rows.begin());
    }
    if (!transcript.folder.empty()) hint += " Files are in " + markup(transcript.folder);
    return out + section("log", "Each group's log", hint, log_html(groups, transcript));
}

// The time is the story only if there is no fault.
std::string sections(const Job& job, const Report& report) {
    return report.reaches(Severity::warning) ? job_sections(job, report) + times_section(report.times)
                                             : times_section(report.times) + job_sections(job, report);
}

}  // namespace

std::string html(const Run& run, const Report& report) {
    const bool faulty = report.reaches(Severity::warning);
    const Job* job = run.jobs.empty() ? nullptr : &job_in_question(run, report);
    const std::string program = job != nullptr ? markup(job->processes.front().program) : "";

    std::string findings;
    for (const Finding& finding : first(report.findings, most_findings)) findings += finding_html(finding);
    const std::string sampled =
        report.sampling ? section("roll", roll_heading(report), "Where each rank is.", roll_html(report)) : "";
    if (!faulty && !report.sampling)
        findings = "<article class=\"finding clean\"><h3>No fault found</h3></article>\n" + findings;
    return fmt::format(R"(<!DOCTYPE html>
<html lang=en>
<meta charset=utf-8>
<meta http-equiv=Content-Security-Policy content="default-src 'none'; style-src 'unsafe-inline'">
<meta name=viewport content="width=device-width, initial-scale=1">
<title>rollcall: {}</title>
<style>
{}</style>
<header><p class=brand>rollcall</p><h1>{}</h1><p>{}</p></header>
<main>
<section id=findings>{}{}</section>
{}</main>
<footer>Logs: {}</footer>
</html>
)",
                       faulty || report.sampling ? markup(report.findings.front().summary) : "no fault found", style,
                       headline(report), job != nullptr ? program + (program.empty() ? "" : ": ") + totals(report) : "",
                       findings, left_out(report.findings.size(), most_findings),
                       job != nullptr ? sections(*job, report) : sampled,
                       report.sampling ? "none" : markup(report.folder));
}

}  // namespace rollcall::render
