// netCDF refuses a call that the file's mode does not allow, and says so only by a status that few programs check.
#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

using Why = facts::NetcdfRefusal::Why;

// HDF5 has noted the reason, during the same call of netCDF's.
bool met_filter(const Process& process, const Incident& refusal) {
    return std::ranges::any_of(process.incidents, [&](const Incident& other) {
        return other.kind == IncidentKind::filtered_write && other.path == refusal.path &&
               other.serial > refusal.serial;
    });
}

Why reason_for(const Process& process, const Incident& refusal) {
    switch (static_cast<NetcdfStatus>(refusal.value)) {
        case NetcdfStatus::cannot_extend:
            return Why::independent_growth;
        case NetcdfStatus::in_define_mode:
            return Why::define_mode;
        case NetcdfStatus::not_in_define_mode:
            return Why::data_mode;
        case NetcdfStatus::in_collective_mode:
            return Why::collective_mode;
        case NetcdfStatus::in_independent_mode:
            return Why::independent_mode;
        case NetcdfStatus::requests_pending:
            return Why::pending_requests;
        case NetcdfStatus::bad_start:
        case NetcdfStatus::bad_count:
            return Why::outside_variable;
        default:
            return met_filter(process, refusal) ? Why::filter : Why::other;
    }
}

Kind kind_for(Why why) {
    if (why == Why::filter) return Kind::filtered_write;
    if (why == Why::pending_requests) return Kind::request_not_completed;
    return why == Why::outside_variable || why == Why::other ? Kind::call_failed : Kind::netcdf_mode;
}

// The rank gave up over it, or the ranks parted straight afterwards or on the same file.
bool derailed(const Job& job, const Symptoms& symptoms, const Process& process, const Incident& refusal) {
    const Finding* symptom = symptoms.involving(process.rank);
    const auto raised = [](const Incident& each) {
        return each.kind == IncidentKind::exception && each.call == Call::none;
    };
    if (walked_out(process) || std::ranges::any_of(process.incidents, raised)) {
        if (calls_since(process, refusal.serial) == 0) return true;
    }
    if (symptom == nullptr || symptom->severity != Severity::error) return false;
    const ScopeView* file = process.scope(refusal.scope);
    const bool same_file = file != nullptr && symptom->place && symptom->place->scope == file->id;
    // Where every rank was refused alike, that is not what parted them.
    const Scope* scope = job.scope(process, refusal.scope);
    const auto refused_too = [&](const Member& member) {
        return std::ranges::any_of(member.process->incidents, [&](const Incident& other) {
            return other.kind == refusal.kind && other.text == refusal.text;
        });
    };
    constexpr std::size_t most_asked = 64;
    if (scope != nullptr &&
        std::ranges::all_of(std::span(scope->members).first(std::min(scope->members.size(), most_asked)), refused_too))
        return false;
    return same_file || calls_since(process, refusal.serial) == 0;
}

struct Refusals {
    facts::NetcdfRefusal first;
    Groups groups;
    bool derails = false;
};

// One for each reason, in the order in which the lowest rank met them.
std::vector<Refusals> gather(const Job& job, const Symptoms& symptoms) {
    constexpr int most_examined = 256;
    int examined = 0;
    std::vector<Refusals> all;
    each_incident(job, IncidentKind::netcdf_refused, [&](const Process& process, const Incident& incident) {
        const std::vector<std::string_view> parts = fields(incident.text);
        if (!process.is_rank || incident.recovered || parts.empty()) return;
        const bool examines = ++examined <= most_examined;
        if (symptoms.began_before(process, incident.serial)) return;
        const Why why = reason_for(process, incident);
        // The file is still in define mode because the call that should have ended it has failed.
        const auto is_failed_change = [&](const Incident& other) {
            return other.kind == incident.kind && other.scope == incident.scope && other.serial < incident.serial &&
                   info(other.call).shape == Shape::nc_mode;
        };
        if (why == Why::define_mode && std::ranges::any_of(process.incidents, is_failed_change)) return;
        auto same = std::ranges::find(all, why, [](const Refusals& each) { return each.first.why; });
        const std::string subject(parts.size() > 1 ? parts[1] : "");
        if (same == all.end()) {
            same = all.emplace(all.end());
            same->first = {why, {incident.call, subject}, copy_of(process.scope(incident.scope))};
        }
        if (same->first.call.call == incident.call && same->first.call.subject == subject)
            same->first.ranks.add(process.rank);
        same->groups.add(process.rank, row::refused_by_netcdf(job, incident, subject, parts[0]));
        same->derails = same->derails || why == Why::filter || (examines && derailed(job, symptoms, process, incident));
    });
    return all;
}

Findings findings_for(const Evidence& evidence, const Symptoms& symptoms, bool derailing) {
    Findings findings;
    for (Refusals& refusals : gather(evidence.job, symptoms)) {
        if (refusals.derails != derailing) continue;
        Finding& finding =
            findings.emplace_back(Finding{.kind = kind_for(refusals.first.why), .facts = refusals.first});
        if (derailing) {
            add_consequences(evidence, symptoms, refusals.groups, finding);
            continue;
        }
        // The program may have looked at the status, and have no more need of the call.
        finding.severity = Severity::warning;
        finding.groups = refusals.groups.finish();
        finding.culprit = finding.groups.front().site;
        finding.involved = refusals.groups.ranks();
    }
    return findings;
}

}  // namespace

Findings fatal_netcdf_refusals(const Evidence& evidence, const Symptoms& symptoms) {
    return findings_for(evidence, symptoms, true);
}
Findings ignored_netcdf_refusals(const Evidence& evidence, const Symptoms& symptoms) {
    return findings_for(evidence, symptoms, false);
}

}  // namespace rollcall::rules
