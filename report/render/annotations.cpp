// Escapes what the runner would take for the end of a property or of a command.
#include "render/annotations.h"

#include <spdlog/fmt/fmt.h>

#include <filesystem>

#include "render/terminal.h"
#include "render/text.h"

namespace rollcall::render {
namespace {

std::string escaped(std::string_view text, std::string_view special) {
    std::string out;
    for (const char c : text) {
        const bool plain = special.find(c) == std::string_view::npos;
        out += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<int>(c));
    }
    return out;
}

std::string in_repository(const std::string& file, const std::string& workspace) {
    std::error_code unknown;
    const std::string relative = workspace.empty() ? "" : std::filesystem::relative(file, workspace, unknown);
    return relative.empty() || relative.starts_with("../") ? file : relative;
}

}  // namespace

std::string annotations(const model::Report& report, const std::string& workspace) {
    std::string out;
    for (const model::Finding& finding : report.findings) {
        if (finding.severity == model::Severity::note) continue;
        std::string place;
        if (finding.culprit && finding.culprit->line != 0) {
            place = fmt::format("file={},line={},",
                                escaped(printable(in_repository(finding.culprit->file, workspace)), "%:,"),
                                finding.culprit->line);
        }
        out += fmt::format("::{} {}title=rollcall {}::{}\n", name(finding.severity), place, name(finding.kind),
                           escaped(printable(finding.summary) + "\n" + particulars(finding), "%\n"));
    }
    return out;
}

}  // namespace rollcall::render
