// A call returns within the timeout. One that does not proves nothing, so this says who is being waited for.
#include <algorithm>

#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

bool in_finalize(const Process& process) {
    return !process.activities.empty() && process.activities.front().innermost().call == Call::Finalize;
}

std::vector<const Process*> stalled_processes(const Job& job) {
    // A job that was ended before the timeout was still waiting for something.
    const bool ended = job.ending != Ending::none || std::ranges::all_of(job.processes, &Process::dead);
    const std::uint64_t limit = ended ? std::min(settled_ms, job.timeout_ms()) : job.timeout_ms();
    const bool others_work = std::ranges::any_of(job.processes, [&](const Process& process) {
        return process.is_rank && !process.done_with_mpi() && !process.dead() && process.quiet_ms() < limit / 2 &&
               !in_finalize(process);
    });
    std::vector<const Process*> stalled;
    for (const Process& process : job.processes) {
        if (limit > 0 && process.stalled_ms() >= limit && !(others_work && in_finalize(process)))
            stalled.push_back(&process);
    }
    return stalled;
}

std::string call_and_file(const Job& job, const Process& process) {
    const Entry& call = process.activities.front().calls.front();
    const format::Scope* file = process.scope(call.record.scope);
    const bool in_file =
        is_hdf5(call.record.call) && file != nullptr && info(call.record.call).shape != Shape::h5_close;
    const std::string what = subject(call);
    const std::string name =
        file != nullptr && file->kind == format::ScopeKind::file ? scope_name(job, process, *file) : "";
    return call_name(call.record) + (what.empty() && name.empty() ? "" : " of " + what + name) +
           (in_file ? " in " + scope_name(job, process, *file) : "");
}

// Nobody else is awaited: the call itself is not coming back.
void describe_lone_call(const Job& job, const Process& process, Finding& finding) {
    const Activity& activity = process.activities.front();
    const bool in_kernel = activity.doing.starts_with("blocked");
    const bool with_others = process.uses_mpi() && !is_hdf5(activity.innermost().call);
    finding.summary =
        fmt::format("{} has not returned for {}", call_and_file(job, process), duration(activity.stalled_ms));
    if (!with_others && !activity.doing.empty()) finding.summary += "; the thread is " + activity.doing;
    finding.culprit = job.site(process, activity.outermost().site);
    if (process.header.stage == format::Stage::starting) {
        finding.advice =
            "MPI_Init waits for every rank. Check that each has started and reaches it, and that the hosts can reach "
            "each other.";
    } else if (with_others) {
        finding.advice =
            "The logs prove no fault. The call may only be slow, or wait for the network, the storage or a thread. If "
            "that is expected, raise --timeout.";
    } else if (in_kernel) {
        finding.advice =
            "It is waiting for storage, a lock or another process, not working. Check that this file and its file "
            "system answer from this host.";
    } else {
        finding.advice =
            "HDF5 is at work, not waiting for storage: very large or very many compressed chunks, or a damaged file "
            "that makes it loop. If it is only slow, raise --timeout.";
    }
}

}  // namespace

Findings stalls(const Evidence& evidence) {
    const Job& job = evidence.job;
    const std::vector<const Process*> stalled = stalled_processes(job);
    if (stalled.empty()) return {};
    Finding finding{.kind = Kind::stall, .severity = Severity::warning};
    const Process& longest = **std::ranges::max_element(
        stalled, {}, [](const Process* process) { return std::pair(!in_finalize(*process), process->stalled_ms()); });

    Groups waiting;
    std::vector<Rank> ranks;
    for (const Process* process : stalled) {
        Group group = waiting_for(evidence, *process);
        const Activity& activity = process->activities.front();
        if (in_finalize(*process)) group.detail = "waits for every rank to finish";
        if (is_hdf5(activity.innermost().call) || activity.doing.starts_with("blocked"))
            group.detail += (group.detail.empty() ? "" : ", ") + activity.doing;
        if (!process->is_rank) group.detail += fmt::format(" (in child process {})", process->header.pid);
        waiting.add(process->rank, group);
        finding.involved.add(process->rank);
        if (process->is_rank) ranks.push_back(process->rank);
    }

    // Those at the end of the chain of waits hold the rest up.
    std::vector<Rank> ends;
    const auto consider = [&](Rank rank) {
        const Process* process = job.rank(rank);
        if (process == nullptr || process->stopped() || (process->activities.empty() && !process->done_with_mpi()))
            ends.push_back(rank);
    };
    each_awaited(evidence, ranks, consider);
    // A wait that the logs cannot follow may be for any rank that is outside every call.
    if (ends.empty() && longest.uses_mpi() && !longest.activities.front().doing.starts_with("blocked")) {
        const bool followed = std::ranges::all_of(ranks, [&](Rank rank) {
            return !evidence.waits.of(rank).empty() && !evidence.waits.of(rank).front().open;
        });
        for (Rank rank = 0; rank < job.size() && !followed; ++rank) {
            if (job.rank(rank) == nullptr || job.rank(rank)->quiet_ms() >= settled_ms) consider(rank);
        }
    }
    std::ranges::sort(ends);
    Groups awaited;
    for (const Rank rank : ends) {
        const Process* process = job.rank(rank);
        awaited.add(rank, process != nullptr ? waiting_for(evidence, *process)
                                             : Group{.detail = "silent: there is no log of it"});
    }

    const RankSet late = awaited.ranks();
    finding.groups = awaited.finish();
    if (late.empty()) {
        describe_lone_call(job, longest, finding);
        if (longest.activities.front().polling) {
            finding.summary =
                fmt::format("{} {} been polling with {} for {}, and nothing has come", finding.involved.words(),
                            finding.involved.verb("has", "have"), call_name(longest.activities.front().outermost()),
                            duration(longest.stalled_ms()));
            finding.advice =
                "A loop that polls can give up by itself, so this is no proof. Check that the rank it waits for makes "
                "the matching call, with the same tag and communicator.";
        }
    } else {
        const Process* first = job.rank(late.front());
        const bool running = first != nullptr && first->quiet_ms() < std::min(settled_ms, job.timeout_ms() / 2);
        const std::string_view doing = first != nullptr ? first->header.observed.activity.view() : "";
        const std::string where = first == nullptr               ? "silent"
                                  : first->stopped()             ? "stopped"
                                  : first->dead()                ? "outside MPI"
                                  : running                      ? "still making other calls"
                                  : doing.starts_with("blocked") ? "blocked outside MPI"
                                                                 : "busy outside MPI";
        finding.summary =
            fmt::format("{} {} waited {} in {} for {}, which {} {}", finding.involved.words(),
                        finding.involved.verb("has", "have"), duration(longest.stalled_ms()),
                        call_name(longest.activities.front().outermost()), late.words(), late.verb("is", "are"), where);
        finding.culprit = finding.groups.front().site;
        const bool starting = longest.header.stage == format::Stage::starting && job.silent_hosts.empty();
        finding.advice = first == nullptr && starting
                             ? "It has not reached MPI_Init, which waits for every rank. Look at what it does before "
                               "that (imports, reading input), and check that rollcall is loaded on every rank."
                         : first == nullptr
                             ? "Check that its host is up, and that rollcall is loaded on every rank."
                             : "The waiting ranks are not at fault. Look at what keeps that rank where it "
                               "is; if it is only slow, raise --timeout.";
    }
    append(finding.groups, waiting);
    append(finding.groups, awaited_requests(evidence, finding.involved));
    append(finding.groups, loose_ends(evidence, finding.involved));
    finding.involved.add(late);
    return {finding};
}

}  // namespace rollcall::rules
