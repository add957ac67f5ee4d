// Writes the JSON report.
#include "render/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

namespace rollcall::render {
namespace {

using Json = nlohmann::ordered_json;

Json site_json(const model::Site& site) {
    // Without debug information the module stands in for the file.
    Json json{{"file", site.file.empty() ? site.module : site.file}, {"line", site.line}};
    if (!site.function.empty()) json["function"] = site.function;
    if (!site.called.empty()) json["called"] = site.called;
    if (!site.module.empty()) json["module"] = site.module;
    return json;
}

Json path_json(const model::Site& site) {
    Json path = Json::array();
    for (const model::Site& frame : site.frames ? *site.frames : std::vector{site}) {
        path.push_back(frame.line != 0
                           ? Json{{"function", frame.name()}, {"file", frame.file}, {"line", frame.line}}
                           : Json{{"function", frame.name()}, {"module", frame.module}, {"offset", frame.offset}});
    }
    return path;
}

void add_site(Json& json, const model::Site& site) {
    json["site"] = site_json(site);
    json["path"] = path_json(site);
}

Json groups_json(const std::vector<model::Group>& groups) {
    Json all = Json::array();
    for (const model::Group& group : groups) {
        Json& json = all.emplace_back(Json{{"ranks", group.ranks.text()}});
        if (!group.call.empty()) json["call"] = group.call;
        json["detail"] = group.detail;
        if (group.state != model::Standing::none) json["state"] = name(group.state);
        if (group.site) add_site(json, *group.site);
        for (const model::Site& frame : group.stack) json["stack"].push_back(site_json(frame));
    }
    return all;
}

Json waits_json(const model::Times& times) {
    const auto rounded = [](double share) { return std::round(share * 1000) / 1000; };
    Json all = Json::array();
    for (const model::TimeAtLine& line : times.lines) {
        Json& json = all.emplace_back(Json{{"ranks", line.ranks.text()}});
        if (!line.call.empty()) json["call"] = line.call;
        json["waiting"] = rounded(line.waiting);
        json["holding_up"] = rounded(line.holding_up);
        if (line.site) add_site(json, *line.site);
    }
    return all;
}

}  // namespace

std::string json(const model::Report& report) {
    Json json{{"schema", 1},
              {"outcome", name(report.outcome)},
              {"ranks", report.ranks},
              {"calls_recorded", report.calls_recorded},
              {"findings", Json::array()},
              {"roll", Json::array()},
              {"whereabouts", groups_json(report.whereabouts)},
              {"waits", waits_json(report.times)},
              {"watched_seconds", static_cast<double>(report.times.watched_ms) / 1000},
              {"folder", report.folder}};
    if (report.sampling)
        json["sampling"] = {{"samples", report.sampling->samples}, {"milliseconds", report.sampling->milliseconds}};
    for (const model::Finding& finding : report.findings) {
        Json& entry = json["findings"].emplace_back(Json{{"kind", name(finding.kind)},
                                                         {"severity", name(finding.severity)},
                                                         {"summary", finding.summary},
                                                         {"advice", finding.advice},
                                                         {"groups", groups_json(finding.groups)}});
        if (finding.culprit) add_site(entry, *finding.culprit);
    }
    for (const model::ScopeRoll& scope : report.roll) {
        Json& entry = json["roll"].emplace_back(Json{{"scope", scope.scope}, {"groups", Json::array()}});
        for (const model::RollGroup& group : scope.groups) {
            Json& one = entry["groups"].emplace_back(Json{{"ranks", group.ranks.text()}, {"entered", group.entered}});
            if (!group.call.empty()) one["call"] = group.call;
            one["state"] = name(group.state);
        }
    }
    // Pure ASCII, so that no name can carry a control sequence to a terminal.
    return json.dump(2, ' ', true, Json::error_handler_t::replace) + "\n";
}

}  // namespace rollcall::render
