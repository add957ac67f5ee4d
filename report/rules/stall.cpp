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
    const ScopeView* file = process.scope(call.scope);
    const bool in_file = is_hdf5(call.call) && file != nullptr && info(call.call).shape != Shape::h5_close;
    const std::string what = subject(call);
    const std::string name = file != nullptr && file->kind == ScopeKind::file ? scope_name(job, *file) : "";
    return call_name(call) + (what.empty() && name.empty() ? "" : " of " + what + name) +
           (in_file ? " in " + scope_name(job, *file) : "");
}

// Nobody else is awaited: the call itself is not coming back.
void describe_lone_call(const Job& job, const Process& process, Finding& finding) {
    const Activity& activity = process.activities.front();
    const bool in_kernel = activity.blocked_in_kernel;
    const bool with_others = process.uses_mpi() && !is_hdf5(activity.innermost().call);
    finding.summary =
        fmt::format("{} has not returned for {}", call_and_file(job, process), duration(activity.stalled_ms));
    if (!with_others && !activity.doing.empty()) finding.summary += "; the thread is " + activity.doing;
    finding.culprit = job.site(activity.outermost().path);
    if (process.stage == Stage::starting) {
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

// MPI also blocks now and then while it waits for other ranks, so only a call on a file can be waiting for storage.
bool waits_for_storage(const Activity& activity) {
    const Call call = activity.innermost().call;
    const bool on_file = is_hdf5(call) || info(call).name.starts_with("MPI_File_");
    return on_file && activity.blocked_in_kernel;
}

// It is inside a call, and waits for storage or for HDF5 rather than for another rank.
bool at_work(const Evidence& evidence, const Process& process) {
    const auto needs_nobody = [](const Wait& wait) {
        return std::ranges::all_of(wait.needs, [](const Need& need) { return need.strength == Need::Strength::met; });
    };
    if (process.activities.empty() || !std::ranges::all_of(evidence.waits.of(process.rank), needs_nobody)) return false;
    const Activity& activity = process.activities.front();
    return is_hdf5(activity.innermost().call) || waits_for_storage(activity);
}

// Those at the end of the chain of waits, which hold the rest up.
RankSet find_late(const Evidence& evidence, const std::vector<const Process*>& stalled, const Process& longest) {
    const Job& job = evidence.job;
    std::vector<Rank> ranks;
    for (const Process* process : stalled) {
        if (process->is_rank) ranks.push_back(process->rank);
    }
    const auto is_away = [](const Process* process) {
        return process == nullptr || process->stopped() || (process->activities.empty() && !process->done_with_mpi());
    };
    std::vector<Rank> ends;
    each_awaited(evidence, ranks, [&](Rank rank) {
        if (is_away(job.rank(rank)) || at_work(evidence, *job.rank(rank))) ends.push_back(rank);
    });
    // A wait that the logs cannot follow may be for any rank that is outside every call.
    if (ends.empty() && longest.uses_mpi() && !waits_for_storage(longest.activities.front())) {
        const bool followed = std::ranges::all_of(ranks, [&](Rank rank) {
            return !evidence.waits.of(rank).empty() && !evidence.waits.of(rank).front().open;
        });
        for (Rank rank = 0; rank < job.size() && !followed; ++rank) {
            const Process* process = job.rank(rank);
            if (process == nullptr || (process->quiet_ms() >= settled_ms && is_away(process))) ends.push_back(rank);
        }
    }
    std::ranges::sort(ends);
    RankSet late;
    for (const Rank rank : ends) late.add(rank);
    return late;
}

Group standing_of(const Evidence& evidence, const Process& process, bool with_history) {
    Group group = waiting_for(evidence, process);
    if (!process.activities.empty()) {
        const Activity& activity = process.activities.front();
        if (in_finalize(process)) group.detail = "waits for every rank to finish";
        if (!activity.doing.empty() && (is_hdf5(activity.innermost().call) || waits_for_storage(activity)))
            group.detail += (group.detail.empty() ? "" : ", ") + activity.doing;
    } else if (!group.site && with_history) {
        // It has no stack to show: it is between two calls, or the kernel did not let us look.
        const std::vector<Entry>& ring = process.history().ring;
        const auto last =
            std::ranges::find(ring.rbegin(), ring.rend(), 0, [](const Entry& entry) { return entry.depth; });
        if (last == ring.rend()) return group;
        group.detail += ", after " + call_name(*last);
        group.site = evidence.job.site(last->path);
    }
    if (!process.is_rank) group.detail += fmt::format(" (in child process {})", process.pid);
    return group;
}

std::string state_in_words(const Job& job, const Process* process) {
    if (process == nullptr) return "silent";
    if (process->stopped()) return "stopped";
    if (!process->activities.empty()) return "inside " + call_and_file(job, *process);
    if (process->dead()) return "outside MPI";
    if (process->quiet_ms() < std::min(settled_ms, job.timeout_ms() / 2)) return "still making other calls";
    return process->observed.blocked_in_kernel ? "blocked outside MPI" : "busy outside MPI";
}

void describe_wait(const Job& job, const Process& longest, const RankSet& late, Finding& finding) {
    const Process* first = job.rank(late.front());
    finding.summary = fmt::format("{} {} waited {} in {} for {}, which {} {}", finding.involved.words(),
                                  finding.involved.verb("has", "have"), duration(longest.stalled_ms()),
                                  call_name(longest.activities.front().outermost()), late.words(),
                                  late.verb("is", "are"), state_in_words(job, first));
    finding.culprit = finding.groups.front().site;
    if (first != nullptr) {
        finding.advice =
            "The waiting ranks are not at fault. Look at what keeps that rank where it is; if it is only slow, raise "
            "--timeout.";
    } else if (longest.stage == Stage::starting && job.silent_hosts.empty()) {
        finding.advice =
            "It has not reached MPI_Init, which waits for every rank. Look at what it does before that (imports, "
            "reading input), and check that rollcall is loaded on every rank.";
    } else {
        finding.advice = "Check that its host is up, and that rollcall is loaded on every rank.";
    }
}

void describe_poll(const Job& job, const Process& longest, Finding& finding) {
    RankSet polling;
    for (const Process& process : job.processes) {
        if (!process.activities.empty() && process.activities.front().polling) polling.add(process.rank);
    }
    finding.summary = fmt::format("{} {} been polling with {} for {}, and nothing has come", polling.words(),
                                  polling.verb("has", "have"), call_name(longest.activities.front().outermost()),
                                  duration(longest.stalled_ms()));
    finding.advice =
        "A loop that polls can give up by itself, so this is no proof. Check that the rank it waits for makes the "
        "matching call, with the same tag and communicator.";
}

const Process& longest_of(const std::vector<const Process*>& stalled) {
    return **std::ranges::max_element(
        stalled, {}, [](const Process* process) { return std::pair(!in_finalize(*process), process->stalled_ms()); });
}

}  // namespace

Findings stalls(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    std::vector<const Process*> stalled = stalled_processes(job);
    if (stalled.empty()) return {};
    RankSet late = find_late(evidence, stalled, longest_of(stalled));
    const auto is_late = [&](const Process* process) { return process->is_rank && late.contains(process->rank); };
    if (std::ranges::all_of(stalled, is_late)) late = {};
    std::erase_if(stalled, is_late);
    const Process& longest = longest_of(stalled);

    Finding finding{.kind = Kind::stall, .severity = Severity::warning};
    Groups waiting;
    for (const Process* process : stalled) {
        waiting.add(process->rank, standing_of(evidence, *process, false));
        finding.involved.add(process->rank);
    }
    constexpr Rank most_histories = 64;
    Groups awaited;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (!late.contains(rank)) continue;
        const Process* process = job.rank(rank);
        awaited.add(rank, process != nullptr ? standing_of(evidence, *process, late.size() <= most_histories)
                                             : Group{.detail = "silent: there is no log of it"});
    }
    finding.groups = awaited.finish();
    if (!late.empty()) {
        describe_wait(job, longest, late, finding);
    } else {
        describe_lone_call(job, longest, finding);
        if (longest.activities.front().polling) describe_poll(job, longest, finding);
    }
    append(finding.groups, waiting);
    append(finding.groups, awaited_requests(evidence, finding.involved));
    append(finding.groups, loose_ends(evidence, finding.involved));
    finding.involved.add(late);
    return {finding};
}

}  // namespace rollcall::rules
