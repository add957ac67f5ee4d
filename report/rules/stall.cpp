// A call returns within the timeout. One that does not proves nothing, so this says who is being waited for.
#include <algorithm>

#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

using Late = facts::WaitForRanks::Late;

std::vector<const Process*> stalled_processes(const Job& job) {
    // A job that was ended before the timeout was still waiting for something.
    const bool ended = job.ending != Ending::none || std::ranges::all_of(job.processes, &Process::dead);
    const std::uint64_t limit = ended ? std::min(settled_ms, job.timeout_ms()) : job.timeout_ms();
    const bool others_work = std::ranges::any_of(job.processes, [&](const Process& process) {
        return process.is_rank && !process.done_with_mpi() && !process.dead() && process.quiet_ms() < limit / 2 &&
               !process.in_finalize();
    });
    std::vector<const Process*> stalled;
    for (const Process& process : job.processes) {
        if (limit > 0 && process.stalled_ms() >= limit && !(others_work && process.in_finalize()))
            stalled.push_back(&process);
    }
    return stalled;
}

// Its calls return. That it is found inside one says only that it spends most of its time there.
bool keeps_calling(const Job& job, const Process& process) {
    const std::uint64_t lately = std::min(settled_ms, job.timeout_ms() / 2);
    return !process.dead() && !process.stopped() && process.quiet_ms() < lately && process.stalled_ms() < lately;
}

bool is_in_file(const Process& process) {
    return !process.activities.empty() && process.activities.front().works_on_file();
}

// It is inside a call, and waits for storage or for HDF5 rather than for another rank.
bool at_work(const Evidence& evidence, const Process& process) {
    const auto needs_nobody = [](const Wait& wait) {
        return std::ranges::all_of(wait.needs, [](const Need& need) { return need.strength == Need::Strength::met; });
    };
    return is_in_file(process) && std::ranges::all_of(evidence.waits.of(process.rank), needs_nobody);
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
        const Process* process = job.rank(rank);
        if (is_away(process) || at_work(evidence, *process) || keeps_calling(job, *process)) ends.push_back(rank);
    });
    // A wait that the logs cannot follow may be for any rank that is outside every call.
    if (ends.empty() && longest.uses_mpi() && !longest.activities.front().waits_for_storage()) {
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

// For a process outside every call that has no stack to show: it is between two calls, or the kernel did not let us
// look.
const Entry* last_call_of(const Job& job, const Process& process) {
    if (!process.activities.empty() || row::whereabouts(job, process).site) return nullptr;
    const std::vector<Entry>& ring = process.history().ring;
    const auto last = std::ranges::find(ring.rbegin(), ring.rend(), 0, &Entry::depth);
    return last != ring.rend() ? &*last : nullptr;
}

Groups late_groups(const Evidence& evidence, const RankSet& late) {
    constexpr Rank most_histories = 64;
    const Job& job = evidence.job;
    Groups groups;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (!late.contains(rank)) continue;
        const Process* process = job.rank(rank);
        if (process == nullptr) {
            groups.add(rank, row::awaited_without_log());
            continue;
        }
        if (!process->activities.empty() && keeps_calling(job, *process) && !is_in_file(*process)) {
            groups.add(rank, row::passing_through(job, process->activities.front().outermost()));
            continue;
        }
        const Entry* last = late.size() <= most_histories ? last_call_of(job, *process) : nullptr;
        groups.add(rank, row::stalled(job, evidence.waits, *process, last));
    }
    return groups;
}

facts::OpenCall open_call(const Process& process) {
    const Entry& call = process.activities.front().outermost();
    return {call, copy_of(process.scope(call.scope))};
}

Late why_late(const Job& job, const Process* late, const Process& waiter) {
    if (late == nullptr)
        return waiter.stage == Stage::starting && job.silent_hosts.empty() ? Late::before_init : Late::silent;
    if (late->stopped()) return Late::stopped;
    if (keeps_calling(job, *late) && !is_in_file(*late)) return Late::making_calls;
    if (!late->activities.empty()) return Late::in_call;
    if (late->dead()) return Late::dead;
    return late->observed.blocked_in_kernel ? Late::blocked : Late::busy;
}

facts::WaitForRanks wait_for(const Job& job, const Process& longest, const RankSet& waiting, const RankSet& late) {
    const Process* first = job.rank(late.front());
    const Late why = why_late(job, first, longest);
    return {.waiting = waiting,
            .call = longest.activities.front().outermost().programs_call(),
            .stalled_ms = longest.stalled_ms(),
            .late = late,
            .why = why,
            .late_call = why == Late::in_call ? open_call(*first) : facts::OpenCall()};
}

// Nobody else is awaited: the call itself is not coming back.
facts::StuckCall stuck_call(const Process& process) {
    using On = facts::StuckCall::On;
    const Activity& activity = process.activities.front();
    const bool with_others = process.uses_mpi() && !is_above_mpi(activity.innermost().call);
    On on = activity.blocked_in_kernel ? On::storage : On::hdf5;
    if (with_others) on = On::mpi;
    if (process.stage == Stage::starting) on = On::init;
    return {open_call(process), activity.stalled_ms, on, with_others ? "" : activity.doing};
}

facts::EndlessPoll endless_poll(const Job& job, const Activity& longest) {
    RankSet polling;
    for (const Process& process : job.processes) {
        if (!process.activities.empty() && process.activities.front().polling) polling.add(process.rank);
    }
    return {polling, longest.outermost().programs_call(), longest.stalled_ms};
}

const Process& longest_of(const std::vector<const Process*>& stalled) {
    return **std::ranges::max_element(
        stalled, {}, [](const Process* process) { return std::pair(!process->in_finalize(), process->stalled_ms()); });
}

// A call that waits for a rank that polls is not the one that fails to come back.
const Process* awaited_poller(const Evidence& evidence, const Process& waiter) {
    const Process* poller = nullptr;
    if (!waiter.is_rank || waiter.activities.front().polling) return poller;
    each_awaited(evidence, {waiter.rank}, [&](Rank rank) {
        const Process* process = evidence.job.rank(rank);
        if (poller == nullptr && process != nullptr && process->stalled_ms() >= settled_ms &&
            process->activities.front().polling)
            poller = process;
    });
    return poller;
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
    const Process* poller = late.empty() ? awaited_poller(evidence, longest_of(stalled)) : nullptr;
    if (poller != nullptr && std::ranges::find(stalled, poller) == stalled.end()) stalled.push_back(poller);
    const Process& longest = poller != nullptr ? *poller : longest_of(stalled);

    Finding finding{.kind = Kind::stall, .severity = Severity::warning};
    Groups waiting;
    for (const Process* process : stalled) {
        waiting.add(process->rank, row::stalled(job, evidence.waits, *process, nullptr));
        finding.involved.add(process->rank);
    }
    finding.groups = late_groups(evidence, late).finish();
    const Activity& activity = longest.activities.front();
    finding.culprit = late.empty() ? job.site(activity.outermost().path) : finding.groups.front().site;
    if (!late.empty()) {
        finding.facts = wait_for(job, longest, finding.involved, late);
    } else if (activity.polling) {
        finding.facts = endless_poll(job, activity);
    } else {
        finding.facts = stuck_call(longest);
    }
    append(finding.groups, waiting);
    append(finding.groups, awaited_requests(evidence, finding.involved));
    append(finding.groups, loose_ends(evidence, finding.involved));
    finding.involved.add(late);
    return {finding};
}

}  // namespace rollcall::rules
