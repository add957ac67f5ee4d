// Diagnoses each job of a run, and sums the run up.
#include "rules/analyse.h"

#include <fnmatch.h>

#include <algorithm>

#include "rules/rules.h"
#include "wording/findings.h"

namespace rollcall::rules {
namespace {

// Higher is worse.
int trouble_of(Outcome outcome) {
    constexpr std::array worst_last{Outcome::finished, Outcome::running, Outcome::died, Outcome::hung};
    return static_cast<int>(std::ranges::find(worst_last, outcome) - worst_last.begin());
}

Outcome outcome_of(const Job& job, bool hung, const Findings& departed) {
    if (job.ending == Ending::aborted) return Outcome::hung;
    const bool died =
        std::ranges::any_of(departed, [](const Finding& finding) { return finding.severity == Severity::error; });
    if (hung && !died) return Outcome::hung;
    if (!departed.empty()) return Outcome::died;
    const bool finished = std::ranges::all_of(job.processes, [](const Process& process) {
        return !process.is_rank || process.done_with_mpi() || process.dead();
    });
    return finished ? Outcome::finished : Outcome::running;
}

void analyse_job(const Job& job, Report& report) {
    const Evidence evidence(job);
    Diagnosis diagnosis = diagnose(evidence);
    suggest_thorough_run(job, diagnosis.findings);
    Findings departed;
    bool hopeless = false;
    bool timed_out = false;
    for (const Finding& finding : diagnosis.all) {
        if (std::holds_alternative<facts::SurvivedDeath>(finding.facts)) continue;
        if (is_one_of(finding.kind, {Kind::rank_died, Kind::missing_finalize, Kind::ended_from_outside})) {
            departed.push_back(finding);
        } else {
            hopeless = hopeless || finding.hopeless;
        }
        timed_out = timed_out || finding.kind == Kind::stall;
    }
    Report own{.outcome = outcome_of(job, hopeless || timed_out, departed), .findings = std::move(diagnosis.findings)};
    add_roll_call(evidence, own);
    add_times(job, own);
    for (Finding& finding : own.findings) finding.job = job.key();

    // Among several jobs, the roll call is that of the one in most trouble.
    const auto trouble = [](const Report& of) {
        return std::tuple(trouble_of(of.outcome), of.reaches(Severity::warning), of.roll.size());
    };
    if (report.jobs++ == 0 || trouble(own) > trouble(report)) {
        report.whereabouts = std::move(own.whereabouts);
        report.roll = std::move(own.roll);
        report.waits = std::move(own.waits);
        report.times = std::move(own.times);
    }
    std::ranges::move(own.findings, std::back_inserter(report.findings));
    report.outcome = std::ranges::max(report.outcome, own.outcome, {}, trouble_of);
    report.ranks = std::max(report.ranks, job.size());
    report.timed_out = report.timed_out || timed_out;
    report.hopeless = report.hopeless || hopeless || std::ranges::any_of(departed, &Finding::hopeless);
    for (const Process& process : job.processes) {
        report.calls_recorded += process.calls;
        report.stalled_ms = std::max(report.stalled_ms, process.stalled_ms());
    }
}

bool is_ignored(const Finding& finding, const Ignored& ignored) {
    const auto matches = [&](const std::string& path) {
        return fnmatch(ignored.glob.c_str(), path.c_str(), 0) == 0 ||
               fnmatch(("*/" + ignored.glob).c_str(), path.c_str(), 0) == 0;
    };
    const auto in_glob = [&](const std::optional<Site>& site) {
        return site && (matches(site->file) || matches(site->module));
    };
    return finding.kind == ignored.kind &&
           (ignored.glob.empty() || in_glob(finding.culprit) ||
            (!finding.culprit && std::ranges::any_of(finding.groups, in_glob, &Group::site)));
}

}  // namespace

Report analyse(const Run& run, const std::vector<Ignored>& ignored) {
    Report report{.folder = run.folder};
    for (const Job& job : run.jobs) analyse_job(job, report);
    if (!run.damage.empty()) {
        report.findings.push_back(wording::unreadable_logs(run.damage));
    } else if (run.jobs.empty()) {
        report.findings.push_back(wording::nothing_recorded());
    }
    std::erase_if(report.findings, [&](const Finding& finding) {
        return std::ranges::any_of(ignored, [&](const Ignored& rule) { return is_ignored(finding, rule); });
    });
    const auto is_graver = [](Severity a, Severity b) { return !is_at_least(b, a); };
    std::ranges::stable_sort(report.findings, is_graver, &Finding::severity);
    return report;
}

}  // namespace rollcall::rules
