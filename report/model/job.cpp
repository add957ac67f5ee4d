// Decides which process is which rank, and joins each scope's sides.
#include "model/job.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace rollcall::model {
namespace {

void fill_from_runs(const Member& member, std::vector<Rank>& ranks, Rank job_size) {
    const Members& members = member.view->members;
    const std::vector<MemberRun>& runs = member.process->member_runs;
    if (std::uint64_t{members.first_run} + members.runs > runs.size()) return;
    std::size_t position = 0;
    for (const MemberRun& run : std::span(runs).subspan(members.first_run, members.runs)) {
        for (std::int64_t step = 0; step < run.count && position < ranks.size(); ++step) {
            const std::int64_t rank = run.first + step * run.stride;
            ranks[position++] = rank >= 0 && rank < job_size ? static_cast<Rank>(rank) : unknown_rank;
        }
    }
}

std::int32_t position_of(const Member& member) { return member.view->members.self; }

}  // namespace

bool Member::is_inside(std::uint64_t position) const {
    const auto is_it = [&](const Entry& call) { return call.scope == view->number && call.position == position; };
    return std::ranges::any_of(process->activities,
                               [&](const Activity& activity) { return std::ranges::any_of(activity.calls, is_it); });
}

const Member* Scope::at(std::int32_t position) const {
    const auto found = std::ranges::lower_bound(members, position, {}, position_of);
    return found != members.end() && position_of(*found) == position ? &*found : nullptr;
}

Rank Scope::rank_at(std::int32_t position) const {
    return position >= 0 && position < std::ssize(*ranks) ? (*ranks)[position] : unknown_rank;
}

RankSet Scope::rank_set() const {
    std::vector<Rank> sorted = *ranks;
    std::ranges::sort(sorted);
    RankSet set;
    for (const Rank rank : sorted) {
        if (rank != unknown_rank) set.add(rank);
    }
    return set;
}

Job::Job(std::deque<Process> all, std::shared_ptr<Paths> table) : processes(std::move(all)), paths(std::move(table)) {
    assign_ranks();
    if (!all_singletons_) join_scopes();
    for (const Process& process : processes) timeout_ms_ = std::max(timeout_ms_, process.observed.timeout_ms);
}

void Job::assign_ranks() {
    RankSet lone;
    bool any_larger = false;
    for (const Process& process : processes) {
        // PALS does not say how many it has started.
        if (process.mpi_size == 1 && process.launcher_size != 1 && process.launcher_rank >= 0)
            lone.add(process.launcher_rank);
        any_larger = any_larger || process.mpi_size > 1;
    }
    all_singletons_ = !any_larger && lone.size() > 1;

    // A process that a rank starts inherits the launcher's variables, so MPI's word counts for more.
    Rank mpi_size = 0;
    Rank launched = 1;
    const auto is_mpi_rank = [&](const Process& process) {
        return process.mpi_rank >= 0 && !all_singletons_ && (process.mpi_size > 1 || !any_larger);
    };
    for (Process& process : processes) {
        process.rank = is_mpi_rank(process) ? process.mpi_rank : std::max(process.launcher_rank, 0);
        if (is_mpi_rank(process)) mpi_size = std::max(mpi_size, process.mpi_size);
        launched = std::max({launched, process.launcher_size, process.rank + 1});
    }
    const auto claim = [&](const Process& process) {
        return std::tuple(process.rank, !is_mpi_rank(process), !process.uses_mpi(), process.forked, process.pid);
    };
    const auto before = [&](const Process& a, const Process& b) { return claim(a) < claim(b); };
    if (!std::ranges::is_sorted(processes, before)) std::ranges::sort(processes, before);
    by_rank_.resize(mpi_size > 0 ? mpi_size : launched);
    for (Process& process : processes) {
        process.is_rank = process.rank < size() && by_rank_[process.rank] == nullptr;
        if (process.is_rank) by_rank_[process.rank] = &process;
    }
}

void Job::join_scopes() {
    for (const Process& process : processes) {
        for (const ScopeView& view : process.scopes()) {
            const Members& members = view.members;
            const bool sane = members.self >= 0 && members.self < members.size && members.size <= size();
            if (!process.is_rank || view.kind == ScopeKind::hdf5_serial_file || !sane) continue;
            const auto [found, added] = scope_by_id_.try_emplace(view.id, scopes.size());
            if (added) scopes.emplace_back();
            Scope& scope = scopes[found->second];
            if (added || scope.size() == members.size) scope.members.push_back({&process, &view});
        }
    }
    // Logs that claim more members than this between them are damaged.
    std::int64_t room = std::int64_t{16} * most_ranks;
    std::map<std::pair<std::uint64_t, std::int32_t>, std::shared_ptr<std::vector<Rank>>> lists;
    for (Scope& scope : scopes) {
        std::ranges::stable_sort(scope.members, {}, position_of);
        scope.members.erase(std::ranges::unique(scope.members, {}, position_of).begin(), scope.members.end());
        const Members& members = scope.any().members;
        // A key stands for one list only where the list was kept.
        auto& list = lists[{members.runs > 0 ? members.key : scope.id(), members.size}];
        if (!list) {
            room -= members.size;
            list = std::make_shared<std::vector<Rank>>(room >= 0 ? members.size : 0, unknown_rank);
            fill_from_runs(scope.members.front(), *list, size());
        }
        for (const Member& member : scope.members) {
            if (!list->empty()) (*list)[position_of(member)] = member.rank();
        }
        scope.ranks = list;
    }
}

const Scope* Job::scope(std::uint64_t id) const {
    const auto found = scope_by_id_.find(id);
    return found != scope_by_id_.end() ? &scopes[found->second] : nullptr;
}

const Scope* Job::scope(const Process& process, format::ScopeNumber number) const {
    const ScopeView* view = process.is_rank ? process.scope(number) : nullptr;
    return view != nullptr && view->kind != ScopeKind::hdf5_serial_file ? scope(view->id) : nullptr;
}

}  // namespace rollcall::model
