// Finds what lies behind a wait: requests, unread messages, held locks and calls that did not match.
#include "rules/waiting.h"

#include <algorithm>
#include <set>

#include "model/courses.h"

namespace rollcall::rules {
namespace {

// What lies unread is the last message, but the one too many may be an earlier one. It is, if one line took them all
// and one line sent them all, but for as many from a second line in between.
const Entry* stray_send(const Job& job, const Unread& unread, const Member& receiver) {
    const Paths& paths = *job.paths;
    std::vector<const Entry*> sent;
    for (const Entry& call : unread.sender->process->history().ring) {
        if (moves_message(call) && sends(call) && call.scope == unread.sender->view->number &&
            call.peer == unread.receiver && call.tag == unread.tag)
            sent.push_back(&call);
    }
    if (sent.size() != unread.sent_by->sent || !paths.same_route(sent.front()->path, sent.back()->path)) return nullptr;
    const auto is_stray = [&](const Entry* call) { return !paths.same_route(call->path, sent.front()->path); };
    if (std::cmp_not_equal(std::ranges::count_if(sent, is_stray), unread.count)) return nullptr;
    std::set<std::uint64_t> taken_at;
    for (const Entry& call : receiver.process->history().ring) {
        if (moves_message(call) && receives(call) && call.scope == receiver.view->number &&
            accepts(call, unread.sender->view->members.self, unread.tag))
            taken_at.insert(paths.route(call.path));
    }
    return taken_at.size() == 1 ? *std::ranges::find_if(sent, is_stray) : nullptr;
}

}  // namespace

Groups awaited_requests(const Evidence& evidence, const RankSet& waiting) {
    Groups groups;
    for (const Wait& wait : evidence.waits.all) {
        for (const Need& need : wait.needs) {
            if (need.strength == Need::Strength::met || !makes_request(need.call) ||
                !waiting.contains(wait.process->rank))
                continue;
            groups.add(wait.process->rank, row::made_request(evidence.job, need));
        }
    }
    return groups;
}

Groups loose_ends(const Evidence& evidence, const RankSet& waiting) {
    constexpr int most_examined = 16;
    int examined = 0;
    const Job& job = evidence.job;
    Groups groups;
    for (const Unread& unread : evidence.messages.all_unread()) {
        const Rank receiver = unread.scope->rank_at(unread.receiver);
        const Member* member = unread.scope->at(unread.receiver);
        const bool is_message = unread.tag >= 0 || unread.tag == format::other_tags;
        if (!is_message || !waiting.contains(receiver) || member == nullptr || member->view->uncounted ||
            unread.sender->view->uncounted || unread.sent_by == nullptr)
            continue;
        // A send that has not returned is already shown as a wait.
        const Process& sender = *unread.sender->process;
        if (!sender.activities.empty() && sender.activities.front().innermost().path == unread.sent_by->last_send_path)
            continue;
        const Entry* stray = ++examined <= most_examined ? stray_send(job, unread, *member) : nullptr;
        groups.add(sender.rank,
                   stray != nullptr ? row::sent_in_between(job, unread, *stray) : row::sent_unread(job, unread));
    }
    std::set<Rank> holders;
    for (const Wait& wait : evidence.waits.all) {
        for (const Need& need : wait.needs) {
            if (need.what == Need::What::lock && need.strength != Need::Strength::met &&
                waiting.contains(wait.process->rank))
                holders.insert(need.from->ranks.begin(), need.from->ranks.end());
        }
    }
    for (const Rank rank : holders) {
        const Process& holder = *job.rank(rank);
        for (const Handle& lock : holder.handles) {
            if (lock.kind != HandleKind::lock || !lock.active) continue;
            groups.add(rank, row::holds_lock(job, holder, lock));
        }
    }
    return groups;
}

bool stuck_at(const Scope& scope, std::uint64_t position, bool derails) {
    bool at_it = false;
    std::set<Call> later;
    for (const Member& member : scope.members) {
        const Process& process = *member.process;
        if (process.done_with_mpi()) {
            later.insert(Call::Finalize);
        } else if (!process.blocked()) {
            return false;
        }
        // The connector alone does not see that a file's scopes all share one communicator.
        const bool any_hdf5 = is_hdf5_scope(scope.kind()) && !process.sees_mpi;
        for (const Activity& activity : process.activities) {
            for (const Entry& call : activity.calls) {
                const bool here = call.scope == member.view->number;
                const bool collective = call.position != 0 || closes_together(call.shape());
                at_it = at_it || (here && call.position == position);
                if (collective && (here || any_hdf5)) later.insert(matching_form(call.call));
            }
        }
    }
    return scope.complete() && (at_it || (derails && later.size() > 1));
}

}  // namespace rollcall::rules
