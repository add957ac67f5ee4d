// What a rank's neighbouring HDF5 calls say about the one at which the ranks part.
#include <algorithm>
#include <ranges>

#include "rules/mismatch.h"

namespace rollcall::rules {
namespace {

// Since the rank's last collective before this position, and at the line where the others made theirs.
bool made_it_independently(const Witnesses& witnesses, const Member& member, const Entry& collective) {
    for (const Entry& entry : member.process->history().ring | std::views::reverse) {
        if (entry.scope != member.view->number) continue;
        if (entry.position != 0 && entry.position < witnesses.position) break;
        if (entry.position == 0 && entry.call == collective.call && entry.text == collective.text &&
            witnesses.job.paths->same_line(entry.path, collective.path))
            return true;
    }
    return false;
}

// The ranks that seem to have skipped a collective read or write made it in independent mode.
void note_independent_transfers(const Witnesses& witnesses, Mismatch& mismatch, std::vector<Group>& groups) {
    if (!std::holds_alternative<facts::SkippedCall>(mismatch.how) || !mismatch.blamed->collective_mode) return;
    const Entry& collective = *mismatch.blamed;
    const std::optional<Site>& site = witnesses.job.site(collective.path);
    if (!site) return;
    const std::vector<Member>& members = witnesses.scope.members;
    RankSet independent;
    for (Group& group : groups) {
        const RankSet ranks = group.ranks;
        const auto member = std::ranges::find(members, ranks.front(), &Member::rank);
        const bool made_it = group.site && witnesses.job.paths->same_route(group.site->path, site->path);
        if (made_it || member == members.end() || !made_it_independently(witnesses, *member, collective)) continue;
        group = row::independent_transfer(witnesses.job, collective);
        group.ranks = ranks;
        independent.add(ranks);
    }
    if (independent.empty()) return;
    mismatch.kind = Kind::argument_mismatch;
    mismatch.how = facts::OtherTransferMode{independent};
}

// HDF5's own MPI calls differ because some ranks are inside a collective HDF5 call that the others have not made. The
// others need not be at another call of the same sequence: they may be reading metadata.
void note_skipped_hdf5_call(const Witnesses& witnesses, Mismatch& mismatch) {
    for (const Member& member : witnesses.scope.members) {
        const Process& process = *member.process;
        if (process.activities.empty()) continue;
        const Entry& call = process.activities.front().outermost();
        const Entry& made = process.activities.front().innermost();
        const Scope* file = call.position != 0 ? witnesses.job.scope(process, call.scope) : nullptr;
        if (file == nullptr || !is_one_of(file->kind(), {ScopeKind::hdf5_file, ScopeKind::netcdf_file})) continue;
        if (made.scope != member.view->number || made.position != witnesses.position) continue;
        facts::SkippedHdf5Call skipped{.call = {call.programs_call(), subject(call)}, .file = file->any()};
        for (const Member& side : file->members)
            (side.count() >= call.position ? skipped.callers : skipped.others).add(side.rank());
        if (skipped.others.empty()) continue;
        mismatch = {Kind::missing_collective, skipped, &call, mismatch.effect};
        return;
    }
}

void note_allocating_open(const Witnesses& witnesses, Mismatch& mismatch) {
    const Witness* opener =
        witnesses.find([](const Witness& witness) { return witness.made_call() && witness.step->allocates; });
    if (opener != nullptr)
        mismatch = {Kind::unallocated_open, facts::AllocatingOpen{}, opener->step.entry, mismatch.effect};
}

}  // namespace

void refine_for_hdf5(const Witnesses& witnesses, Mismatch& mismatch, std::vector<Group>& groups) {
    note_independent_transfers(witnesses, mismatch, groups);
    // PnetCDF makes its calls on MPI_COMM_WORLD itself.
    const auto serves_netcdf = [](const Witness& each) { return each.made_call() && is_netcdf(each.step->outer); };
    if (witnesses.scope.by_hdf5() || witnesses.find(serves_netcdf) != nullptr)
        note_skipped_hdf5_call(witnesses, mismatch);
    note_allocating_open(witnesses, mismatch);
}

}  // namespace rollcall::rules
