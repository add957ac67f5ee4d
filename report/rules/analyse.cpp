// Puts the cause first, and leaves out what only follows from it.
#include "rules/analyse.h"

#include <fnmatch.h>

#include <algorithm>

#include "rules/causes.h"

namespace rollcall::rules {
namespace {

void append(Findings& to, Findings more) { std::ranges::move(more, std::back_inserter(to)); }

// Whether some rank that took part in both met `a` first.
bool comes_before(const Job& job, const Finding& a, const Finding& b) {
    if (a.inner != b.inner) return b.inner;
    constexpr int most_asked = 4;
    int asked = 0;
    for (const Process& process : job.processes) {
        if (!process.is_rank || !a.involved.contains(process.rank) || !b.involved.contains(process.rank)) continue;
        const auto first = moment_of(job, process, a);
        const auto second = moment_of(job, process, b);
        if (first && first != second) return !second || *first < *second;
        if (++asked == most_asked || second != first) break;
    }
    return false;
}

// The order is only partial, which std::sort does not allow.
void sort_by_time(const Job& job, Findings& findings) {
    for (auto next = findings.begin(); next != findings.end(); ++next) {
        const auto place = std::find_if(findings.begin(), next,
                                        [&](const Finding& earlier) { return comes_before(job, *next, earlier); });
        std::rotate(place, next, next + 1);
    }
}

Findings symptoms_of(const Evidence& evidence) {
    Findings symptoms = sequence_mismatches(evidence);
    append(symptoms, size_mismatches(evidence));
    sort_by_time(evidence.job, symptoms);
    append(symptoms, deadlocks(evidence));
    std::ranges::stable_partition(symptoms, [](const Finding& symptom) { return !symptom.inner; });
    // A metadata read that some ranks skipped is proved harmful once HDF5's own calls go wrong.
    if (std::ranges::any_of(symptoms, [](const Finding& symptom) { return symptom.inner || symptom.hopeless; })) {
        for (Finding& symptom : symptoms) {
            if (symptom.kind != Kind::metadata_read) continue;
            symptom.severity = Severity::error;
            symptom.derails = true;
        }
    }
    append(symptoms, stalls(evidence));
    return symptoms;
}

// Takes findings in order of precedence.
class Selection {
  public:
    void add_causes(Findings causes) {
        for (Finding& cause : causes) {
            if (keep(std::move(cause)) && kept.back().derails) cause_stands_ = true;
        }
    }

    void add(Findings findings, bool symptoms = false) {
        for (Finding& finding : findings) {
            // The first thing that a cause led to is kept as context.
            if (symptoms && !finding.aside && finding.involved.overlaps(explained_) &&
                std::exchange(cause_stands_, false) && finding.place && !finding.inner) {
                kept.push_back({finding.kind, Severity::note, "as a result, " + finding.summary});
            }
            keep(std::move(finding));
        }
    }

    Findings kept;

  private:
    bool keep(Finding finding) {
        const RankSet& accounted_for = finding.aside ? out_of_step_ : finding.inner ? blamed_ : explained_;
        const bool follows = finding.involved.overlaps(accounted_for) && finding.severity != Severity::note;
        // A fault in a loop recurs on each communicator or file that the loop makes.
        const bool repeats = std::ranges::any_of(kept, [&](const Finding& other) {
            return other.kind == finding.kind && other.aside == finding.aside &&
                   (other.culprit ? other.culprit == finding.culprit : other.summary == finding.summary);
        });
        if (follows || repeats) return false;
        if (finding.derails) explained_.add(finding.involved);
        if (finding.derails && finding.place) out_of_step_.add(finding.involved);
        if (finding.derails || finding.severity == Severity::error) blamed_.add(finding.involved);
        kept.push_back(std::move(finding));
        return true;
    }

    RankSet explained_;
    RankSet blamed_;
    RankSet out_of_step_;
    bool cause_stands_ = false;
};

Findings damaged_histories(const Job& job) {
    RankSet ranks;
    for (const Process& process : job.processes) {
        if (process.history_damaged()) ranks.add(process.rank);
    }
    if (ranks.empty()) return {};
    return {{Kind::incomplete_log, Severity::note, fmt::format("the past calls of {} could not be read", ranks.words()),
             "That part of the log is damaged, or was replaced while it was being read. The counts and digests of "
             "the calls are intact."}};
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
    const Findings symptoms = symptoms_of(evidence);
    const Findings departed = departures(evidence, symptoms);
    Findings leaked = leaks(evidence);
    const bool ran_out = !leaked.empty() && leaked.front().derails;

    Selection selection;
    selection.add(wrong_launcher(evidence));
    if (ran_out) selection.add(std::exchange(leaked, {}));
    for (const auto rule : {file_locks, hdf5_refusals, python_exits, failed_calls})
        selection.add_causes(rule(evidence, symptoms));
    selection.add_causes(departed);
    // A rank that finalized inside an epoch no longer answers the others' one-sided calls.
    Findings left = leftovers(evidence);
    const bool only_stalled = symptoms.size() == 1 && symptoms.front().kind == Kind::stall;
    if (only_stalled && !left.empty() && left.front().kind == Kind::lock_not_released) {
        selection.add(std::exchange(left, {}));
    }
    selection.add(symptoms, true);
    selection.add(retired_mismatches(evidence));
    selection.add(hdf5_shutdown(evidence));
    selection.add(std::move(left));
    for (const auto rule : {forked_handles, missing_evidence, slow_calls}) selection.add(rule(evidence));
    selection.add(std::move(leaked));

    // After the rest, since a history is read only when a rule asks for it.
    selection.add(damaged_histories(job));
    // This one reads every history, and can do without those that a finishing host has just replaced.
    if (symptoms.empty()) selection.add(unsafe_sends(evidence));

    std::ranges::stable_partition(selection.kept, [](const Finding& finding) { return !finding.aside; });

    const bool hopeless = std::ranges::any_of(symptoms, &Finding::hopeless);
    const bool timed_out =
        std::ranges::any_of(symptoms, [](const Finding& symptom) { return symptom.kind == Kind::stall; });
    Report own{.outcome = outcome_of(job, hopeless || timed_out, departed), .findings = std::move(selection.kept)};
    add_roll_call(evidence, own);
    for (Finding& finding : own.findings) finding.job = job.key();

    // Among several jobs, the roll call is that of the one in most trouble.
    const auto trouble = [](const Report& of) {
        return std::tuple(of.outcome, of.reaches(Severity::warning), of.roll.size());
    };
    if (report.jobs++ == 0 || trouble(own) > trouble(report)) {
        report.whereabouts = std::move(own.whereabouts);
        report.roll = std::move(own.roll);
        report.waits = std::move(own.waits);
    }
    append(report.findings, std::move(own.findings));
    report.outcome = std::max(report.outcome, own.outcome);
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
        const std::string more = run.damage.size() > 1 ? fmt::format(" (and {} more)", run.damage.size() - 1) : "";
        report.findings.push_back({Kind::incomplete_log, Severity::warning,
                                   "part of the logs could not be read: " + run.damage.front() + more,
                                   "This report covers the rest."});
    } else if (run.jobs.empty()) {
        report.findings.push_back(
            {Kind::nothing_recorded, Severity::warning, "no MPI or HDF5 call was recorded, so nothing was checked",
             "Either the command made none, or LD_PRELOAD did not reach them: MPI or HDF5 is linked statically (relink "
             "with the shared libraries; for h5pcc, -shlib), or a script or container cleared the environment. "
             "`rollcall doctor -- COMMAND` shows which. If a message above says `not recording`, that is the reason."});
    }
    std::erase_if(report.findings, [&](const Finding& finding) {
        return std::ranges::any_of(ignored, [&](const Ignored& rule) { return is_ignored(finding, rule); });
    });
    std::ranges::stable_sort(report.findings, std::greater(), &Finding::severity);
    return report;
}

}  // namespace rollcall::rules
