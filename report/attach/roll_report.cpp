// Stacks prove nothing, so the most that is said here is a warning.
#include "attach/roll_report.h"

#include <algorithm>

#include "model/words.h"

namespace rollcall::attach {
namespace {

using model::Finding;
using model::Kind;
using model::RankSet;
using model::Severity;
using model::Standing;

std::string chain_of(const RankGroup& group) { return fmt::format("{}", fmt::join(group.usual.calls, " > ")); }

std::string detail_of(const RankGroup& group) {
    const Sighting& usual = group.usual;
    if (group.state == Standing::running)
        return usual.calls.empty() ? "and making calls" : "and making calls, mostly " + usual.calls.front();
    std::string text = group.state == Standing::outside ? "MPI and HDF5" : chain_of(group);
    if (!usual.doing.empty()) text += ", " + usual.doing;
    if (usual.stopped) text += ", stopped by a signal or a debugger";
    if (usual.in_other_thread) text += ", in another thread";
    if (usual.script_ended && !usual.calls.empty()) text += ", as Python shuts down";
    return text;
}

model::Group row_of(const RankGroup& group) {
    const bool in_call = group.state == Standing::inside || group.state == Standing::polling;
    model::Group row{.ranks = group.ranks,
                     .call = in_call ? group.usual.calls.front() : "",
                     .detail = detail_of(group),
                     .site = group.shown,
                     .state = group.state};
    if (!in_call && group.line && group.line->frames)
        row.stack.assign(group.line->frames->rbegin(), group.line->frames->rend());
    return row;
}

template <class Test>
RankSet ranks_where(const Roll& roll, Test test) {
    RankSet ranks;
    for (const RankGroup& group : roll.groups) {
        if (std::invoke(test, group)) ranks.add(group.ranks);
    }
    return ranks;
}

// "ranks 0-2 stayed in MPI_Barrier"
std::string waiting_in_words(const Roll& roll) {
    std::set<std::string> calls;
    for (const RankGroup& group : roll.groups) {
        if (group.waits()) calls.insert(group.usual.calls.front());
    }
    const RankSet waiting = ranks_where(roll, &RankGroup::waits);
    const RankSet polling = ranks_where(roll, [](const RankGroup& group) { return group.state == Standing::polling; });
    return fmt::format("{} {} {}", waiting.words(), polling == waiting ? "kept polling with" : "stayed in",
                       calls.size() == 1 ? *calls.begin() : "their calls");
}

std::string process_of(const RankGroup& group) {
    return fmt::format("Rank {} is process {} on {}.", group.ranks.front(), group.pid, group.host);
}

// Some ranks are at something other than waiting, and the rest may be waiting for them.
void describe_absentee(const Roll& roll, const RankGroup& odd, const std::string& time, Finding& finding) {
    const std::string is = odd.ranks.words() + odd.ranks.verb(" is ", " are ");
    const std::string where = odd.usual.stopped         ? "stopped"
                              : odd.usual.calls.empty() ? "outside MPI"
                                                        : "inside " + odd.usual.calls.front();
    const bool others_wait = std::ranges::any_of(roll.groups, &RankGroup::waits);
    finding.summary = is + where + (odd.usual.doing.empty() ? "" : ", " + odd.usual.doing) +
                      (others_wait ? ", while " + waiting_in_words(roll) : ",") + " for all of " + time;
    finding.culprit = odd.line;
    finding.advice =
        process_of(odd) + (odd.usual.stopped ? " If no debugger holds it, `kill -CONT` lets it go on."
                                             : " It may only be slow: `--duration 1m` watches for longer.");
}

void describe_all_waiting(const Roll& roll, const std::string& time, Finding& finding) {
    const RankGroup& odd = roll.groups.front();
    const bool all_seen = roll.not_found.empty() && roll.refused.empty();
    finding.culprit = odd.shown;
    if (roll.groups.size() == 1) {
        finding.summary = waiting_in_words(roll) + " for all of " + time;
        finding.advice =
            !all_seen ? "They may be waiting for a rank that was not seen."
            : roll.ranks > 1
                ? "Every rank is at this line. If the call is not just slow, they may be waiting for each "
                  "other's messages, or differ in its communicator or arguments, or in the calls before it."
                : "It may only be slow: `--duration 1m` watches for longer.";
        return;
    }
    const RankGroup& most = roll.groups.back();
    finding.summary = fmt::format(
        "{} stayed in {} for all of {}, and {} in {}", odd.ranks.words(), chain_of(odd), time, most.ranks.words(),
        odd.usual.calls == most.usual.calls ? "the same call by another path" : chain_of(most));
    const auto finalizes = [](const RankGroup& group) { return group.usual.calls.front() == "MPI_Finalize"; };
    finding.advice = !all_seen ? "They may be waiting for a rank that was not seen."
                     : std::ranges::any_of(roll.groups, finalizes)
                         ? "A rank in MPI_Finalize will make no more calls. Look for an early return, an exception in "
                           "the job's output, or a loop that it left before the others."
                         : "Every rank is waiting, in different places. Look at how they came to part: the smaller "
                           "group is only the likelier suspect.";
}

// Nothing unless some rank waits or is held, and has been all along.
std::optional<Finding> stall_in(const Roll& roll) {
    const auto is_held = [](const RankGroup& group) { return group.usual.stopped || group.state == Standing::inside; };
    const RankSet waiting = ranks_where(roll, &RankGroup::waits);
    const RankSet running = ranks_where(roll, [](const RankGroup& group) { return group.state == Standing::running; });
    const RankSet computing =
        ranks_where(roll, [](const RankGroup& group) { return group.usual.doing == "computing"; });
    if (waiting.empty() && std::ranges::none_of(roll.groups, is_held)) return std::nullopt;

    const std::string time = model::duration(roll.sampling.milliseconds);
    Finding finding{.kind = Kind::stall, .severity = Severity::warning};
    for (const RankGroup& group : roll.groups) finding.groups.push_back(row_of(group));
    const auto odd = std::ranges::find_if_not(roll.groups, &RankGroup::waits);
    // A master waits for its workers, and a job with ranks that get on is not at a standstill.
    if (!running.empty() || computing.size() > waiting.size()) {
        if (waiting.empty()) return std::nullopt;
        finding.severity = Severity::note;
        finding.summary = fmt::format("{} for all of {}, while other ranks were at work", waiting_in_words(roll), time);
        finding.culprit = std::ranges::find_if(roll.groups, &RankGroup::waits)->line;
    } else if (odd != roll.groups.end()) {
        describe_absentee(roll, *odd, time, finding);
    } else {
        describe_all_waiting(roll, time, finding);
    }
    return finding;
}

void add_unseen(const Roll& roll, const Search& search, model::Report& report) {
    const auto add = [&](const RankSet& ranks, const std::string& what, const std::string& advice) {
        const model::Group row{.ranks = ranks, .detail = what, .state = Standing::silent};
        report.whereabouts.push_back(row);
        report.findings.push_back({.kind = Kind::silent_ranks,
                                   .severity = Severity::warning,
                                   .groups = {row},
                                   .summary = ranks.words() + ranks.verb(" was ", " were ") + what,
                                   .advice = advice});
    };
    if (!roll.not_found.empty()) {
        const std::string where =
            search.hosts.size() == 1 ? search.hosts.front() : "any of " + model::counted(search.hosts.size(), "host");
        add(roll.not_found, "not found on " + where, "Such a rank has ended, or is on another host. " + search.trouble);
    }
    constexpr std::size_t most_reasons = 2;
    RankSet others;
    std::size_t count = 0;
    for (const auto& [reason, ranks] : roll.refused) {
        ++count <= most_reasons ? add(ranks, "not open to ptrace", reason) : others.add(ranks);
    }
    if (!others.empty()) report.whereabouts.push_back({others, {}, "not open to ptrace", {}, {}, Standing::silent});
}

Finding limits_of(const Roll& roll, const Search& search) {
    std::string text =
        "Stacks show no arguments, communicators or earlier calls, so they cannot prove a deadlock, nor "
        "show where the ranks first fell out of step. ";
    text += search.has_logs ? "`rollcall status` reads the job's logs, which can."
                            : "`rollcall run -- COMMAND` can, the next time.";
    if (roll.returns_unwatched)
        text +=
            " The kernel would not count returns (kernel.perf_event_paranoid), so a loop around one call may look "
            "stuck.";
    if (!roll.unreadable_binaries.empty()) {
        text += fmt::format(" There are no lines from {}: it was rebuilt or removed, or is not on this host.",
                            *roll.unreadable_binaries.begin());
    }
    if (roll.unknown_python) text += " There are no lines from this version of Python.";
    if (!search.other_jobs.empty()) {
        text += fmt::format(" {} left out, such as {}.",
                            search.other_jobs.size() == 1 ? "Another MPI job was" : "Other MPI jobs were",
                            search.other_jobs.front());
    }
    return {.kind = Kind::nothing_recorded,
            .severity = Severity::note,
            .summary = search.has_logs ? "this is from stacks alone"
                                       : "this is from stacks alone, as the job was started without rollcall",
            .advice = text};
}

}  // namespace

model::Report report_of(const Roll& roll, const Search& search) {
    model::Report report{.outcome = model::Outcome::running, .ranks = roll.ranks, .jobs = 1, .sampling = roll.sampling};
    for (const RankGroup& group : roll.groups) report.whereabouts.push_back(row_of(group));
    if (const std::optional<Finding> stall = stall_in(roll)) {
        if (stall->severity == Severity::warning) report.outcome = model::Outcome::hung;
        report.findings.push_back(*stall);
    }
    add_unseen(roll, search, report);
    report.findings.push_back(limits_of(roll, search));
    return report;
}

}  // namespace rollcall::attach
