// Each argument is one that the standard allows, and threads keep to their level and to scopes of their own. The ranks
// have found the mistakes. What is judged here is what came of each.
#include <algorithm>
#include <utility>

#include "rules/causes.h"
#include "rules/leavers.h"
#include "wording/mistakes.h"

namespace rollcall::rules {
namespace {

Kind kind_of(Fault fault) {
    switch (fault) {
        case Fault::shared_scope:
            return Kind::concurrent_collectives;
        case Fault::not_main_thread:
        case Fault::not_serialized:
        case Fault::finalize_off_main:
            return Kind::thread_level;
        case Fault::during_finalize:
        case Fault::after_finalize:
            return Kind::call_after_finalize;
        default:
            return Kind::bad_argument;
    }
}

struct Occurrence {
    const Process* process;
    const Mistake* mistake;
    Sequel sequel = Sequel::unknown;
};

// The ranks that made one mistake on one line.
using Alike = std::vector<Occurrence>;

std::vector<Alike> by_line(const Job& job, const std::vector<Occurrence>& occurrences) {
    // A test suite makes mistakes on purpose, by the hundred.
    constexpr std::size_t most_lines = 4;
    std::vector<Alike> lines;
    for (const Occurrence& occurrence : occurrences) {
        const Mistake& mistake = *occurrence.mistake;
        const auto line = std::ranges::find_if(lines, [&](const Alike& alike) {
            const Mistake& other = *alike.front().mistake;
            return other.fault == mistake.fault && other.call == mistake.call && other.argument == mistake.argument &&
                   (other.path == mistake.path || job.paths->same_line(other.path, mistake.path));
        });
        if (line != lines.end()) {
            line->push_back(occurrence);
        } else if (lines.size() < most_lines) {
            lines.push_back({occurrence});
        }
    }
    return lines;
}

std::vector<Occurrence> occurrences_of(const Job& job, Kind kind) {
    std::vector<Occurrence> found;
    for (const Process& process : job.processes) {
        for (const Mistake& mistake : process.mistakes) {
            if (process.is_rank && kind_of(mistake.fault) == kind) found.push_back({&process, &mistake});
        }
    }
    return found;
}

// The rows of the calls themselves, and of the other call that each mistake names.
struct MistakeRows {
    MistakeRows(const Job& job, const Alike& alike) {
        std::set<Rank> seen;
        for (const auto& [process, mistake, sequel] : alike) {
            if (!seen.insert(process->rank).second) continue;
            own.add(process->rank, row::mistaken(job, *mistake));
            if (mistake->other_path != PathId::unknown) other.add(process->rank, row::behind_mistake(job, *mistake));
        }
    }

    Groups own;
    Groups other;
};

Finding finding_of(const Job& job, const Alike& alike, const MistakeRows& rows) {
    const auto& [process, mistake, sequel] = alike.front();
    Finding finding{
        .kind = kind_of(mistake->fault),
        .severity = mistake->certainty == Certainty::proved ? Severity::error : Severity::warning,
        .facts = facts::MistakenCall{*mistake, rows.own.ranks(), sequel, copy_of(process->scope(mistake->scope))},
        .groups = rows.own.finish(),
        .involved = rows.own.ranks()};
    finding.culprit = job.site(mistake->path);
    append(finding.groups, rows.other);
    return finding;
}

// What the other ranks came to is put under it, and not reported apart.
void make_cause(const Evidence& evidence, const Symptoms& symptoms, const MistakeRows& rows, bool ends_all,
                Finding& finding) {
    add_consequences(evidence, symptoms, rows.own, finding, ends_all);
    const std::vector<Group> others = rows.other.finish();
    finding.groups.insert(finding.groups.begin() + std::ssize(rows.own.finish()), others.begin(), others.end());
}

bool is_gone(const Process& process) { return process.dead() || process.exited; }

// The thread that is still inside the call, if it is.
const Activity* activity_in(const Process& process, const Mistake& mistake) {
    const auto is_it = [&](const Entry& entry) {
        // Another thread's call may have taken the serial, but a mistake that MPI tolerates may be an earlier call's.
        const bool may_be_later = process.concurrent && mistake.certainty == Certainty::proved;
        const bool serial_fits = entry.serial == mistake.serial || may_be_later || is_poll(entry.call);
        return entry.call == mistake.call && entry.path == mistake.path && entry.thread == mistake.thread &&
               serial_fits;
    };
    const auto found = std::ranges::find_if(
        process.activities, [&](const Activity& activity) { return std::ranges::any_of(activity.calls, is_it); });
    return found != process.activities.end() ? &*found : nullptr;
}

// Programs make calls that fail on purpose, and handle the error.
bool never_recovered(const Symptoms& symptoms, const Process& process, const Mistake& mistake) {
    const bool raised = std::ranges::any_of(process.incidents, [&](const Incident& incident) {
        return incident.kind == IncidentKind::exception && incident.call == Call::none &&
               incident.serial >= mistake.serial;
    });
    if (raised || walked_out(process)) return calls_since(process, mistake.serial) == 0;
    const Finding* symptom = symptoms.involving(process.rank);
    // A call that failed is missed by the next one, but does not change that one's arguments.
    const int calls_after = symptom != nullptr && symptom->kind == Kind::argument_mismatch ? 0 : 1;
    return symptom != nullptr && std::cmp_less_equal(calls_since(process, mistake.serial), calls_after);
}

class Sequels {
  public:
    Sequels(const Evidence& evidence, const Symptoms& symptoms)
        : job_(evidence.job), symptoms_(symptoms), leavers_(find_leavers(evidence)) {}

    Sequel of(const Process& process, const Mistake& mistake) {
        // Each answer reads a rank's history.
        constexpr int most_examined = 256;
        if (mistake.failed) {
            const bool is_in_trouble = ++examined_ <= most_examined && never_recovered(symptoms_, process, mistake);
            return is_in_trouble ? Sequel::failed : Sequel::handled;
        }
        const Activity* activity = activity_in(process, mistake);
        // A process can end over a bad handle while the call is still being logged.
        const bool was_entering = process.calls < mistake.serial && !is_poll(mistake.call);
        // MPICH returns MPI_SUCCESS once the program's own handler has run.
        const bool was_refused = process.handles_errors && mistake.certainty != Certainty::suspected;
        if (activity == nullptr && !was_entering) return was_refused ? Sequel::handled : Sequel::passed;
        if (activity != nullptr && activity->stalled_ms >= settled_ms) return Sequel::hung;
        return is_gone(process) && !was_swept_along(process) ? Sequel::ended : Sequel::unknown;
    }

  private:
    [[nodiscard]] bool was_swept_along(const Process& process) const {
        if (is_one_of(job_.ending, {Ending::interrupted, Ending::aborted})) return true;
        if (!leavers_.way || leavers_.way == facts::Departure::Way::killed) return false;
        return std::ranges::find(leavers_.processes, &process) == leavers_.processes.end();
    }

    const Job& job_;
    const Symptoms& symptoms_;
    Leavers leavers_;
    int examined_ = 0;
};

// It is a fault at all, and this rule's.
bool stands(const Occurrence& occurrence) {
    // A write that failed over it is reported as lost, with the argument.
    const auto is_lost_write = [&](const Incident& incident) {
        return incident.kind == IncidentKind::failed_write && incident.serial == occurrence.mistake->serial &&
               incident.value < 0;
    };
    if (occurrence.sequel == Sequel::handled && std::ranges::any_of(occurrence.process->incidents, is_lost_write))
        return false;
    return occurrence.mistake->certainty != Certainty::suspected || occurrence.sequel == Sequel::ended ||
           occurrence.sequel == Sequel::failed;
}

// Collectives that were paired wrongly deliver nonsense, which may then be used as a count or a rank.
bool follows_mismatch(const Symptoms& symptoms, const Occurrence& occurrence) {
    const Process& process = *occurrence.process;
    const Serial serial = occurrence.mistake->serial;
    const Finding* symptom = symptoms.involving(process.rank);
    // A bad argument on one rank also differs from the other ranks' in that same call.
    const bool may_be_itself = symptom != nullptr && symptom->kind == Kind::argument_mismatch;
    return symptoms.began_before(process, may_be_itself ? serial - 1 : serial);
}

Findings thread_findings(const Evidence& evidence, const Symptoms& symptoms, Kind kind) {
    Findings findings;
    for (const Alike& alike : by_line(evidence.job, occurrences_of(evidence.job, kind))) {
        const MistakeRows rows(evidence.job, alike);
        Finding finding = finding_of(evidence.job, alike, rows);
        const auto ended_early = [](const Process& each) { return each.is_rank && is_gone(each) && !each.finalized(); };
        if (kind == Kind::concurrent_collectives) {
            make_cause(evidence, symptoms, rows, std::ranges::any_of(evidence.job.processes, ended_early), finding);
        }
        findings.push_back(std::move(finding));
        // Each call of the thread has the same cause, and the same cure.
        if (kind != Kind::concurrent_collectives) break;
    }
    return findings;
}

}  // namespace

Findings bad_arguments(const Evidence& evidence, const Symptoms& symptoms) {
    std::vector<Occurrence> occurrences = occurrences_of(evidence.job, Kind::bad_argument);
    if (occurrences.empty()) return {};
    Sequels sequels(evidence, symptoms);
    for (Occurrence& each : occurrences) each.sequel = sequels.of(*each.process, *each.mistake);
    std::erase_if(occurrences, [](const Occurrence& each) { return !stands(each); });
    std::ranges::stable_sort(occurrences, std::greater(), &Occurrence::sequel);

    Findings findings;
    for (const Alike& alike : by_line(evidence.job, occurrences)) {
        const auto& [process, mistake, sequel] = alike.front();
        if (sequel == Sequel::unknown && !is_gone(*process)) continue;
        const MistakeRows rows(evidence.job, alike);
        Finding finding = finding_of(evidence.job, alike, rows);
        const bool is_proved = mistake->certainty == Certainty::proved;
        const bool derails =
            sequel == Sequel::ended || sequel == Sequel::failed || (sequel == Sequel::hung && is_proved);
        if (sequel == Sequel::handled) {
            finding.severity = Severity::note;
        } else if (derails && follows_mismatch(symptoms, alike.front())) {
            finding.severity = Severity::note;
            std::get<facts::MistakenCall>(finding.facts).after_fault = true;
        } else if (derails) {
            // A stall after a failed call may still be no more than a slow rank.
            const Finding* symptom = symptoms.involving(process->rank);
            const bool may_clear = sequel == Sequel::failed && symptom != nullptr && !walked_out(*process);
            finding.severity = may_clear ? symptom->severity : Severity::error;
            make_cause(evidence, symptoms, rows, sequel == Sequel::ended, finding);
        }
        findings.push_back(std::move(finding));
    }
    return findings;
}

Findings concurrent_collectives(const Evidence& evidence, const Symptoms& symptoms) {
    return thread_findings(evidence, symptoms, Kind::concurrent_collectives);
}
Findings thread_levels(const Evidence& evidence, const Symptoms& symptoms) {
    return thread_findings(evidence, symptoms, Kind::thread_level);
}
Findings calls_after_finalize(const Evidence& evidence, const Symptoms& symptoms) {
    return thread_findings(evidence, symptoms, Kind::call_after_finalize);
}

}  // namespace rollcall::rules
