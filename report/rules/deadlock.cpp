// No rank waits, directly or through others, for itself or for a rank that is done.
#include <algorithm>
#include <ranges>

#include "model/courses.h"
#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

using facts::Deadlock;

const Need* blocking_need(const Evidence& evidence, Rank rank, Rank& provider) {
    for (const Wait& wait : evidence.waits.of(rank)) {
        for (const Need& need : wait.needs) {
            if (need.strength == Need::Strength::met) continue;
            const auto stuck = std::ranges::find_if(need.from->ranks, [&](Rank other) {
                return evidence.waits.never_acts(other) && (other != rank || need.from->ranks.size() == 1);
            });
            if (stuck == need.from->ranks.end()) continue;
            provider = *stuck;
            return &need;
        }
    }
    return nullptr;
}

// Which wait of a cycle to tell of first: a receive that passes over an unread message, then any wait for one
// rank, then the collective that the fewest ranks have entered.
std::pair<int, std::size_t> suspicion_of(const Evidence& evidence, Rank rank, const Need& need) {
    if (need.what == Need::What::collective || need.what == Need::What::close) return {0, need.from->ranks.size()};
    const ScopeView& own = evidence.job.rank(rank)->view_of(need.scope->id());
    const bool unread =
        need.what == Need::What::message && !evidence.messages.unread(*need.scope, own.members.self).empty();
    return {unread ? 2 : 1, 0};
}

// From a deadlocked rank, the waits lead round a cycle or to a rank that is done.
struct Knot {
    std::vector<std::pair<Rank, const Need*>> links;
    Rank end = unknown_rank;
    bool cycle = false;
};

Knot find_knot(const Evidence& evidence, Rank start) {
    Knot knot;
    std::map<Rank, std::size_t> link_of;
    for (knot.end = start; evidence.waits.deadlocked(knot.end);) {
        const Rank rank = knot.end;
        const auto [link, added] = link_of.try_emplace(rank, knot.links.size());
        if (!added) {
            knot.cycle = true;
            knot.links.erase(knot.links.begin(), knot.links.begin() + static_cast<std::ptrdiff_t>(link->second));
            const auto suspicion = [&](const auto& own) { return suspicion_of(evidence, own.first, *own.second); };
            std::ranges::rotate(knot.links, std::ranges::max_element(knot.links, {}, suspicion));
            knot.end = knot.links.front().first;
            return knot;
        }
        const Need* need = blocking_need(evidence, rank, knot.end);
        if (need == nullptr) break;
        knot.links.emplace_back(rank, need);
    }
    if (knot.links.size() > 1) knot.links.erase(knot.links.begin(), knot.links.end() - 1);
    return knot;
}

// Whether the rank has itself been through that line, and so takes it for no other.
bool has_run(const Job& job, Rank rank, PathId path) {
    return job.site(path) && std::ranges::any_of(job.rank(rank)->history().ring, [&](const Entry& call) {
               return call.result == Result::succeeded && job.paths->same_route(call.path, path);
           });
}

// Two links that would match if they were on the same scope.
std::optional<std::pair<const Scope*, const Scope*>> crossed_scopes(const Evidence& evidence, const Knot& knot) {
    const Job& job = evidence.job;
    for (std::size_t at = 0; at < knot.links.size(); ++at) {
        const auto [rank, need] = knot.links[at];
        const auto [next_rank, next] = knot.links[(at + 1) % knot.links.size()];
        if (need->what == Need::What::collective && next->what == need->what && next->call == need->call &&
            next->scope != need->scope && !need->scope->by_hdf5() && !next->scope->by_hdf5()) {
            const bool are_two_steps = !job.paths->same_route(need->path, next->path) &&
                                       (has_run(job, rank, next->path) || has_run(job, next_rank, need->path));
            if (!are_two_steps) return std::pair(need->scope, next->scope);
        }
        for (const Unread& unread : need->what == Need::What::message ? std::span(evidence.messages.all_unread())
                                                                      : std::span<const Unread>()) {
            const bool same_ends =
                unread.scope->rank_at(unread.receiver) == rank && need->from->set.contains(unread.sender->rank());
            if (same_ends && unread.scope != need->scope && unread.tag >= 0 && tags_match(need->tag, unread.tag))
                return std::pair(need->scope, unread.scope);
        }
        if (at > 8) break;
    }
    return std::nullopt;
}

// A rank waits in a collective whose line the awaited rank has been through before, and has now left behind.
void note_uneven_loop(const Job& job, const Knot& knot, Deadlock& deadlock, std::optional<Site>& culprit) {
    for (std::size_t at = 0; knot.cycle && at < knot.links.size(); ++at) {
        const auto [rank, need] = knot.links[at];
        const Rank next = knot.links[(at + 1) % knot.links.size()].first;
        const auto awaited = std::ranges::find(need->scope->members, next, &Member::rank);
        const std::optional<Site>& site = job.site(need->path);
        if (need->what != Need::What::collective || need->scope->by_hdf5() || awaited == need->scope->members.end() ||
            !site || job.site(awaited->view->last_path) != site) {
            continue;
        }
        culprit = site;
        deadlock.loop = {rank, next};
        return;
    }
}

// The lines that a rank's own calls came by, in order, with each run of one line told once.
std::vector<std::uint64_t> routes_taken(const Job& job, Rank rank) {
    std::vector<std::uint64_t> routes;
    for (const Entry& call : job.rank(rank)->history().ring) {
        if (!is_programs(call)) continue;
        const std::uint64_t route = job.paths->route(call.path);
        if (routes.empty() || routes.back() != route) routes.push_back(route);
    }
    return routes;
}

// Whether the second rank used to come to the line that the first is at, and has now gone straight to a later one.
bool has_passed_over(const std::vector<std::uint64_t>& waiter, const std::vector<std::uint64_t>& other) {
    if (waiter.size() < 2 || waiter.back() == 0) return false;
    const std::uint64_t last = waiter[waiter.size() - 2];
    const auto goes_on_to = [last](const std::vector<std::uint64_t>& routes, std::uint64_t next) {
        return !std::ranges::search(routes, std::array{last, next}).empty();
    };
    const auto latest = std::find(other.rbegin(), other.rend(), last);
    if (latest == other.rend() || latest == other.rbegin()) return false;
    const std::uint64_t instead = *std::prev(latest);
    return goes_on_to(other, waiter.back()) && !goes_on_to(waiter, instead) && std::ranges::count(waiter, instead) > 0;
}

// The ranks wait in collectives on different communicators, so no one sequence shows which call was left out.
void note_passed_over(const Job& job, const Knot& knot, Deadlock& deadlock, std::optional<Site>& culprit) {
    constexpr std::size_t most_links = 8;
    for (std::size_t at = 0; knot.cycle && at < std::min(knot.links.size(), most_links); ++at) {
        const auto [rank, need] = knot.links[at];
        const Rank next = knot.links[(at + 1) % knot.links.size()].first;
        if (need->what != Need::What::collective || need->scope->by_hdf5() || !job.site(need->path) ||
            !has_passed_over(routes_taken(job, rank), routes_taken(job, next)))
            continue;
        culprit = job.site(need->path);
        deadlock.passed_over_by = next;
        return;
    }
}

// A rank waits in an HDF5 call, or opens a parallel file, while the others are elsewhere.
void note_lone_call(const Job& job, const Knot& knot, Deadlock& deadlock, std::optional<Site>& culprit) {
    for (const auto& [rank, need] : knot.links) {
        const Entry& call = job.rank(rank)->activities.front().innermost();
        if (need->what != Need::What::collective) continue;
        if (!opens_parallel_file(call) && !is_above_mpi(call.programs_call())) continue;
        culprit = job.site(call.path);
        deadlock.lone_call = call;
        // Only netCDF's own record says whether the access is collective.
        const Entry& outermost = job.rank(rank)->activities.front().outermost();
        if (is_one_of(outermost.shape(), {Shape::nc_write, Shape::nc_read})) deadlock.lone_call = outermost;
        if (!opens_parallel_file(call)) continue;
        deadlock.lone_open = {{rank, call.programs_call()}, need->from->set};
        return;
    }
}

// A rank waits on a communicator that a library made as it opened a parallel file. netCDF-4 has the ranks agree there
// before it calls HDF5, and its own calls are not seen if it is linked statically.
void note_library_collective(const Job& job, const Knot& knot, Deadlock& deadlock, std::optional<Site>& culprit) {
    for (const auto& [rank, need] : knot.links) {
        if (need->what != Need::What::collective || need->scope == nullptr || need->scope->by_hdf5()) continue;
        const Process& process = *job.rank(rank);
        const ScopeView* own = process.scope(process.activities.front().innermost().scope);
        if (own == nullptr || own->kind != ScopeKind::communicator || own->created_at == PathId::unknown) continue;
        const auto file = std::ranges::find_if(process.scopes(), [&](const ScopeView& scope) {
            return scope.kind == ScopeKind::hdf5_file && !scope.closed &&
                   job.paths->same_line(scope.created_at, own->created_at);
        });
        if (file == process.scopes().end()) continue;
        culprit = job.site(need->path);
        deadlock.library_file = *file;
    }
}

// A rank waits for a message, and one lies unread that was sent by a rank that it waits for, or to it. One from a third
// rank that it has heard from in that way before is only the next in line.
bool has_stray_message(const Evidence& evidence, const Knot& knot) {
    constexpr std::size_t most_links = 16;
    return std::ranges::any_of(knot.links | std::views::take(most_links), [&](const auto& link) {
        const auto is_stray = [&](const Unread& unread) {
            return (unread.scope->rank_at(unread.receiver) == link.first && !unread.follows_others) ||
                   link.second->from->set.contains(unread.sender->rank());
        };
        return link.second->what == Need::What::message &&
               std::ranges::any_of(evidence.messages.all_unread(), is_stray);
    });
}

// A rank waits for one more message like those that a finished rank has sent it.
void note_one_short(const Job& job, const Knot& knot, Deadlock& deadlock, Finding& finding) {
    if (deadlock.over != Deadlock::Over::finished_rank || knot.links.empty()) return;
    const auto [rank, need] = knot.links.front();
    const auto sender = std::ranges::find(need->scope->members, knot.end, &Member::rank);
    if (need->what != Need::What::message || need->peer < 0 || need->tag < 0 || sender == need->scope->members.end())
        return;
    const std::int32_t receiver = job.rank(rank)->view_of(need->scope->id()).members.self;
    const auto channel = std::ranges::find_if(sender->process->channels, [&, tag = need->tag](const Channel& each) {
        return each.scope == sender->view->number && each.peer == receiver && each.tag == tag && each.sent > 0;
    });
    if (channel == sender->process->channels.end()) return;
    deadlock.sent_before = channel->sent;
    Groups sends;
    sends.add(knot.end, row::last_sent(job, *channel, rank));
    append(finding.groups, sends);
}

Deadlock::Over stuck_over(const Knot& knot, bool unread) {
    const auto any = [&](Need::What what) {
        return std::ranges::any_of(knot.links, [&](const auto& link) { return link.second->what == what; });
    };
    if (any(Need::What::lock)) return Deadlock::Over::lock;
    if (unread) return Deadlock::Over::unread_message;
    if (!knot.cycle) return Deadlock::Over::finished_rank;
    if (any(Need::What::receive)) return Deadlock::Over::send;
    return any(Need::What::collective) ? Deadlock::Over::collective : Deadlock::Over::order;
}

void explain_knot(const Evidence& evidence, const Knot& knot, bool unread, Finding& finding) {
    const Job& job = evidence.job;
    if (!knot.links.empty()) finding.culprit = job.site(knot.links.front().second->path);
    if (const auto crossed = crossed_scopes(evidence, knot)) {
        finding.kind = Kind::communicator_mismatch;
        finding.facts = facts::CrossedScopes{crossed->first->any(), crossed->second->any()};
        return;
    }
    Deadlock deadlock{.last = knot.end, .over = stuck_over(knot, unread && has_stray_message(evidence, knot))};
    for (const auto& [rank, need] : knot.links)
        deadlock.links.push_back({rank, job.rank(rank)->activities.front().outermost().programs_call()});
    if (!knot.cycle)
        deadlock.end = job.rank(knot.end)->committed_to_finalize() ? Deadlock::End::finalized : Deadlock::End::exited;
    note_one_short(job, knot, deadlock, finding);
    note_uneven_loop(job, knot, deadlock, finding.culprit);
    note_passed_over(job, knot, deadlock, finding.culprit);
    note_lone_call(job, knot, deadlock, finding.culprit);
    note_library_collective(job, knot, deadlock, finding.culprit);
    finding.facts = deadlock;
}

// Where every rank waits for a message, each in a function of its own, the peers and tags on those lines matter most.
bool has_unlike_messages(const Job& job, const std::vector<Group>& groups) {
    std::set<std::string> functions;
    for (const Group& group : groups) {
        const std::vector<Activity>& activities = job.rank(group.ranks.front())->activities;
        if (!group.site || activities.empty() || info(activities.front().outermost().call).has(Trait::collective))
            return false;
        functions.insert(group.site->function);
    }
    return functions.size() > 1;
}

Findings find_deadlock(const Evidence& evidence, Caller caller) {
    const Job& job = evidence.job;
    RankSet stuck;
    std::vector<Rank> ranks;
    Groups groups;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        if (!evidence.waits.deadlocked(rank)) continue;
        stuck.add(rank);
        ranks.push_back(rank);
        groups.add(rank, row::waiting(job, evidence.waits, *job.rank(rank)));
    }
    if (stuck.empty()) return {};
    const Knot knot = find_knot(evidence, stuck.front());
    const bool inside_hdf5 = !knot.links.empty() && std::ranges::all_of(knot.links, [](const auto& link) {
        return link.second->scope->by_hdf5();
    });
    if (inside_hdf5 != (caller == Caller::hdf5)) return {};
    Finding finding{.kind = Kind::deadlock, .involved = stuck, .effect = Effect::derails, .hopeless = true};
    each_awaited(evidence, ranks, [&](Rank rank) {
        if (stuck.contains(rank) || !evidence.waits.never_acts(rank)) return;
        groups.add(rank, row::waiting(job, evidence.waits, *job.rank(rank)));
        finding.involved.add(rank);
    });
    const Groups ends = loose_ends(evidence, stuck);
    finding.groups = (has_unlike_messages(job, groups.finish()) ? groups : groups.parted_unless_apart(job)).finish();
    append(finding.groups, awaited_requests(evidence, stuck));
    append(finding.groups, ends);
    explain_knot(evidence, knot, !ends.empty(), finding);
    finding.culprit = wording::as_shown(job, finding.culprit, finding.groups);
    return {finding};
}

}  // namespace

Findings deadlocks(const Evidence& evidence, const Symptoms&) { return find_deadlock(evidence, Caller::program); }
Findings deadlocks_inside_hdf5(const Evidence& evidence, const Symptoms&) {
    return find_deadlock(evidence, Caller::hdf5);
}

}  // namespace rollcall::rules
