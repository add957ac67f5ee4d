// Writes the elements that Jenkins, GitLab and the JUnit schema agree on.
#include "render/junit.h"

#include <spdlog/fmt/fmt.h>

#include <sstream>

#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::render {
namespace {

std::string markup_lines(const std::string& text) {
    std::string out;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);) out += markup(line) + "\n";
    return out;
}

}  // namespace

std::string junit(const model::Report& report, std::optional<model::Severity> fail_on) {
    std::string cases;
    int failures = 0;
    for (const model::Finding& finding : report.findings) {
        const std::optional<model::Site>& site = finding.culprit;
        const std::string body = markup_lines(
            fmt::format("{}: {}\n{}", name(finding.severity), printable(finding.summary), particulars(finding)));
        // The name stays the same from run to run, so that a server can follow it.
        cases += fmt::format(
            R"(    <testcase classname="rollcall" name="{}{}"{}>)", name(finding.kind),
            site ? " at " + markup(site->words()) : "",
            site && site->line != 0 ? fmt::format(R"( file="{}" line="{}")", markup(site->file), site->line) : "");
        if (fail_on && is_at_least(finding.severity, *fail_on)) {
            ++failures;
            cases += fmt::format(R"(<failure type="{}" message="{}">{}</failure>)", name(finding.kind),
                                 markup(finding.summary), body);
        } else {
            cases += "<system-out>" + body + "</system-out>";
        }
        cases += "</testcase>\n";
    }
    // A suite with no case counts as "no tests were run".
    if (cases.empty()) cases = "    <testcase classname=\"rollcall\" name=\"no fault found\"/>\n";
    return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="rollcall" tests="{}" failures="{}" errors="0" skipped="0">
{}    <system-out>{}</system-out>
  </testsuite>
</testsuites>
)",
                       std::max<std::size_t>(report.findings.size(), 1), failures, cases, markup_lines(text(report)));
}

}  // namespace rollcall::render
