// The order of causes, and all that follows from it. Events are ordered by each process's own count of calls, since
// the hosts' clocks need not agree.
#include "rules/order.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "model/sequence.h"
#include "rules/rules.h"
#include "wording/findings.h"

namespace rollcall::rules {
namespace {

struct Ranked {
    Rule* rule;
    Role role;
};

// Findings are reported in this order, and one that derails its ranks explains those below it that involve them.
// Time overrules the table in one way: an event that came after a symptom began is not its cause.
// clang-format off
constexpr Ranked order_of_causes[] = {
    {wrong_launcher,          Role::standalone},
    {exhausted_communicators, Role::standalone},
    {concurrent_collectives,  Role::cause},
    {thread_levels,           Role::standalone},
    {bad_arguments,           Role::cause},
    {file_locks,              Role::cause},
    {fatal_netcdf_refusals,   Role::cause},
    {filtered_writes,         Role::cause},
    {objects_left_open,       Role::cause},
    {mistyped_messages,       Role::cause},
    {truncated_messages,      Role::cause},
    {window_conflicts,        Role::standalone},  // wrong data may lead to anything below
    {lapses,                  Role::cause},
    {accesses_outside_windows, Role::cause},
    {left_tests,              Role::cause},
    {python_exits,            Role::cause},
    {failed_calls,            Role::cause},
    {departures,              Role::cause},
    {leftovers_behind_stall,  Role::standalone},
    {mismatches,              Role::symptom},
    {races_behind_deadlock,   Role::standalone},
    {bypassed_exchanges,      Role::symptom},
    {deadlocks,               Role::symptom},
    {mismatches_inside_hdf5,  Role::hdf5_symptom},
    {deadlocks_inside_hdf5,   Role::hdf5_symptom},
    {stalls,                  Role::symptom},
    {ignored_netcdf_refusals, Role::standalone},
    {aftermath,               Role::standalone},
    {uncaught_exceptions,     Role::standalone},
    {retired_mismatches,      Role::standalone},
    {lost_writes,             Role::standalone},
    {shared_serial_files,     Role::standalone},
    {file_conflicts,          Role::standalone},
    {hdf5_shutdown,           Role::standalone},
    {calls_after_finalize,    Role::standalone},
    {unmatched_starts,        Role::standalone},
    {leftovers,               Role::standalone},
    {message_hazards,         Role::standalone},
    {message_races,           Role::standalone},
    {forked_handles,          Role::standalone},
    {missing_evidence,        Role::standalone},
    {slow_calls,              Role::standalone},
    {leaks,                   Role::standalone},
    {handle_leaks,            Role::standalone},
    {damaged_histories,       Role::standalone},  // this late, since a history is read only when a rule asks for it
    {unsafe_sends,            Role::standalone},  // reads them all, and can do without one that was just replaced
    {slow_ranks,              Role::standalone},
};
// clang-format on

bool is_symptom(Role role) { return role == Role::symptom || role == Role::hdf5_symptom; }

// The serial of the call with which this process took part in a finding, if it has.
std::optional<Serial> moment_of(const Job& job, const Process& process, const Finding& finding) {
    if (process.is_rank && finding.began.contains(process.rank)) return finding.began.at(process.rank);
    const Scope* scope = finding.place ? job.scope(finding.place->scope) : nullptr;
    if (scope == nullptr) return std::nullopt;
    const auto member = std::ranges::find(scope->members, &process, &Member::process);
    if (member == scope->members.end()) return std::nullopt;
    if (member->count() >= finding.place->position) {
        const Step step = Sequence(*member).at(finding.place->position);
        return step ? step->serial : member->view->created_serial;
    }
    if (member->view->closed) return member->view->closed_serial;
    return process.entered_finalize() ? std::optional(process.finalize_serial) : std::nullopt;
}

// The same, if the symptom proves that the program's ranks have parted ways.
std::optional<Serial> moment_of_parting(const Job& job, const Process& process, const Symptom& symptom) {
    const Finding& finding = symptom.finding;
    const bool is_parting =
        symptom.role == Role::symptom && finding.severity == Severity::error && finding.effect != Effect::spoils_value;
    return is_parting ? moment_of(job, process, finding) : std::nullopt;
}

// Whether some rank that took part in both met `a` first.
bool comes_before(const Job& job, const Finding& a, const Finding& b) {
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

// A metadata read that some ranks skipped is proved harmful once the job is stuck, or HDF5's own calls go wrong.
void confirm_metadata_reads(Symptoms& symptoms) {
    const auto is_harm = [](const Symptom& each) {
        return (each.role == Role::hdf5_symptom && each.finding.kind != Kind::metadata_read) || each.finding.hopeless;
    };
    if (std::ranges::none_of(symptoms.all, is_harm)) return;
    for (Symptom& symptom : symptoms.all) {
        if (symptom.finding.kind != Kind::metadata_read) continue;
        symptom.finding.severity = Severity::error;
        symptom.finding.effect = Effect::derails;
    }
}

// From the bottom up, so that each rule is shown the symptoms that it may explain.
Symptoms find_symptoms(const Evidence& evidence) {
    Symptoms symptoms(evidence.job);
    for (const Ranked& each : order_of_causes | std::views::reverse) {
        if (!is_symptom(each.role)) continue;
        Findings found = each.rule(evidence, symptoms);
        sort_by_time(evidence.job, found);
        for (Finding& finding : found | std::views::reverse)
            symptoms.all.insert(symptoms.all.begin(), {std::move(finding), each.role, each.rule});
    }
    confirm_metadata_reads(symptoms);
    return symptoms;
}

// Takes findings in the order of causes, and keeps those that no earlier one explains.
class Selection {
  public:
    void add(const Finding& finding, Role role) {
        const bool explained = is_explained(finding, role);
        // The first thing that a cause led to is kept as context, if it is a mismatch among the program's own calls.
        if (explained && awaits_result_ && is_symptom(role) && finding.effect != Effect::spoils_value) {
            awaits_result_ = false;
            if (role == Role::symptom && finding.place) kept.push_back(wording::as_consequence(finding));
        }
        if (explained || is_repeat(finding)) return;
        kept.push_back(finding);
        if (finding.effect == Effect::derails && role == Role::cause) awaits_result_ = true;
    }

    Findings kept;

  private:
    static bool explains(const Finding& earlier, const Finding& later, Role role) {
        if (!earlier.involved.overlaps(later.involved)) return false;
        const bool derails = earlier.effect == Effect::derails;
        // Values differ of themselves unless the calls were paired wrongly.
        // netCDF passes a value that differs on to HDF5.
        if (later.effect == Effect::spoils_value)
            return (derails && earlier.place) || (role == Role::hdf5_symptom && earlier.effect == later.effect);
        return derails || (role == Role::hdf5_symptom && earlier.severity == Severity::error);
    }

    [[nodiscard]] bool is_explained(const Finding& finding, Role role) const {
        return finding.severity != Severity::note &&
               std::ranges::any_of(kept, [&](const Finding& earlier) { return explains(earlier, finding, role); });
    }

    // A fault in a loop recurs on each communicator or file that the loop makes.
    [[nodiscard]] bool is_repeat(const Finding& finding) const {
        return std::ranges::any_of(kept, [&](const Finding& other) {
            return other.kind == finding.kind &&
                   (other.effect == Effect::spoils_value) == (finding.effect == Effect::spoils_value) &&
                   (other.culprit ? other.culprit == finding.culprit : other.summary == finding.summary);
        });
    }

    bool awaits_result_ = false;
};

// The survivors of a death are interrupted at different calls, and recover by calls that are not recorded. Only the
// rules that compare nothing still hold.
std::optional<Diagnosis> diagnose_survivors(const Evidence& evidence) {
    const Symptoms none(evidence.job);
    Findings findings = survived_deaths(evidence, none);
    if (findings.empty()) return std::nullopt;
    for (Rule* rule : {stalls, missing_evidence, slow_calls})
        std::ranges::move(rule(evidence, none), std::back_inserter(findings));
    for (Finding& finding : findings) wording::put_in_words(evidence.job, finding);
    return Diagnosis{findings, findings};
}

}  // namespace

const Finding* Symptoms::involving(Rank rank) const {
    const auto found = std::ranges::find_if(all, [&](const Symptom& symptom) {
        return symptom.finding.effect != Effect::spoils_value && symptom.finding.involved.contains(rank);
    });
    return found != all.end() ? &found->finding : nullptr;
}

bool Symptoms::began_before(const Process& process, Serial serial) const {
    return std::ranges::any_of(all, [&](const Symptom& symptom) {
        const std::optional<Serial> moment = moment_of_parting(job_, process, symptom);
        // Arguments that differ can make the call itself fail.
        return moment && (*moment < serial || (*moment == serial && symptom.finding.kind == Kind::argument_mismatch));
    });
}

bool Symptoms::began_by(const Process& process, Serial serial) const {
    return std::ranges::any_of(all, [&](const Symptom& symptom) {
        const std::optional<Serial> moment = moment_of_parting(job_, process, symptom);
        return moment && *moment <= serial;
    });
}

bool Symptoms::was_in_step_after(const Process& process, Serial serial, const Finding& finding) const {
    const std::optional<Serial> moment = moment_of(job_, process, finding);
    return moment && std::ranges::any_of(process.history().ring, [&](const Entry& call) {
               const bool is_there =
                   !finding.place || job_.scope(process, call.scope) == job_.scope(finding.place->scope);
               return call.position != 0 && call.serial > serial && call.serial < *moment && is_there;
           });
}

bool Symptoms::reached_hdf5_of(const Process& process) const {
    return std::ranges::any_of(all, [&](const Symptom& symptom) {
        return symptom.role == Role::hdf5_symptom && moment_of(job_, process, symptom.finding);
    });
}

RankSet Symptoms::around(const RankSet& ranks) const {
    RankSet around = ranks;
    for (const Symptom& symptom : all) {
        if (symptom.finding.effect != Effect::spoils_value && symptom.finding.involved.overlaps(ranks))
            around.add(symptom.finding.involved);
    }
    return around;
}

Diagnosis diagnose(const Evidence& evidence) {
    if (std::optional<Diagnosis> diagnosis = diagnose_survivors(evidence)) return std::move(*diagnosis);
    const Symptoms symptoms = find_symptoms(evidence);
    Selection selection;
    Findings all;
    for (const Ranked& each : order_of_causes) {
        Findings found = is_symptom(each.role) ? Findings() : each.rule(evidence, symptoms);
        for (const Symptom& symptom : symptoms.all) {
            if (symptom.rule == each.rule) found.push_back(symptom.finding);
        }
        for (Finding& finding : found) {
            wording::put_in_words(evidence.job, finding);
            selection.add(finding, each.role);
            all.push_back(std::move(finding));
        }
    }
    // A spoiled value explains nothing, so it gives way to what does.
    std::ranges::stable_partition(selection.kept,
                                  [](const Finding& finding) { return finding.effect != Effect::spoils_value; });
    return {std::move(selection.kept), std::move(all)};
}

}  // namespace rollcall::rules
