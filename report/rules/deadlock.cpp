// No rank waits, directly or through others, for itself or for a rank that is done.
#include <algorithm>

#include "rules/advice.h"
#include "rules/hdf5_context.h"
#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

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

std::string in_words(const Job& job, const Knot& knot) {
    constexpr std::size_t most_links = 3;
    std::string text;
    for (std::size_t at = 0; at < std::min(knot.links.size(), most_links); ++at) {
        const Rank rank = knot.links[at].first;
        text += fmt::format(
            at == 0 ? fmt::runtime("rank {} waits in {} for ") : fmt::runtime("rank {}, which waits in {} for "), rank,
            whereabouts(job, *job.rank(rank)).call);
    }
    if (knot.links.size() > most_links)
        return text + fmt::format("the next, and so on round {} ranks", knot.links.size());
    if (knot.cycle) return text + (knot.links.size() == 1 ? "itself" : fmt::format("rank {}", knot.end));
    return text + fmt::format("rank {}, which has {}", knot.end,
                              job.rank(knot.end)->committed_to_finalize() ? "called MPI_Finalize" : "exited");
}

// Two links that would match if they were on the same scope.
std::optional<std::pair<const Scope*, const Scope*>> crossed_scopes(const Evidence& evidence, const Knot& knot) {
    for (std::size_t at = 0; at < knot.links.size(); ++at) {
        const auto [rank, need] = knot.links[at];
        const Need* next = knot.links[(at + 1) % knot.links.size()].second;
        if (need->what == Need::What::collective && next->what == need->what && next->call == need->call &&
            next->scope != need->scope && !need->scope->by_hdf5() && !next->scope->by_hdf5()) {
            return std::pair(need->scope, next->scope);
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
void note_uneven_loop(const Job& job, const Knot& knot, Finding& finding) {
    for (std::size_t at = 0; knot.cycle && at < knot.links.size(); ++at) {
        const auto [rank, need] = knot.links[at];
        const Rank next = knot.links[(at + 1) % knot.links.size()].first;
        const auto awaited = std::ranges::find(need->scope->members, next, &Member::rank);
        const std::optional<Site>& site = job.site(need->path);
        if (need->what != Need::What::collective || need->scope->by_hdf5() || awaited == need->scope->members.end() ||
            !site || job.site(awaited->view->last_path) != site) {
            continue;
        }
        finding.culprit = site;
        finding.advice = fmt::format(
            "Rank {} has come back to this line, and rank {} has gone on. Every rank must pass through it equally "
            "often: base the loop's condition on a value that the ranks share, such as the result of a reduction.",
            rank, next);
        return;
    }
}

std::string advice_for(const Knot& knot, bool unread) {
    const auto any = [&](Need::What what) {
        return std::ranges::any_of(knot.links, [&](const auto& link) { return link.second->what == what; });
    };
    if (any(Need::What::lock))
        return "Release a lock before waiting for another rank, and take several locks in one order on every rank.";
    if (any(Need::What::message) && unread)
        return "A message lies unread while this rank waits for another. Check the source, the tag and the "
               "communicator on both sides.";
    if (!knot.cycle)
        return "That rank will make no more calls. Find the condition that let it leave while this one still needs it, "
               "or have it say that it is done.";
    if (any(Need::What::receive))
        return "A send may wait until its receive is posted, and a large one always does. Post the receives first with "
               "MPI_Irecv, or use MPI_Sendrecv.";
    if (any(Need::What::collective))
        return "Every rank must make a collective, and make it before it waits for anything else. Look for one that "
               "stands under a test of the rank, or for calls that are in another order on some ranks.";
    return "Each of these ranks waits for something that the next does only later. Put the calls in one order on every "
           "rank, or start one side with a nonblocking call.";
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
        groups.add(rank, waiting_for(evidence, *job.rank(rank)));
    }
    if (stuck.empty()) return {};
    const Knot knot = find_knot(evidence, stuck.front());
    const bool inside_hdf5 = !knot.links.empty() && std::ranges::all_of(knot.links, [](const auto& link) {
        return link.second->scope->by_hdf5();
    });
    if (inside_hdf5 != (caller == Caller::hdf5)) return {};
    Finding finding{.kind = Kind::deadlock,
                    .summary = "deadlock: " + in_words(job, knot),
                    .involved = stuck,
                    .effect = Effect::derails,
                    .hopeless = true};
    each_awaited(evidence, ranks, [&](Rank rank) {
        if (stuck.contains(rank) || !evidence.waits.never_acts(rank)) return;
        groups.add(rank, waiting_for(evidence, *job.rank(rank)));
        finding.involved.add(rank);
    });
    const Groups ends = loose_ends(evidence, stuck);
    finding.groups = groups.finish();
    append(finding.groups, awaited_requests(evidence, stuck));
    append(finding.groups, ends);
    finding.advice = advice_for(knot, !ends.empty());
    if (knot.links.empty()) return {finding};

    finding.culprit = job.site(knot.links.front().second->path);
    if (const auto crossed = crossed_scopes(evidence, knot)) {
        finding.kind = Kind::communicator_mismatch;
        finding.summary = fmt::format("calls that were meant to match are on different communicators: {} and {}",
                                      scope_name(job, *crossed->first), scope_name(job, *crossed->second));
        finding.advice =
            "Calls match only within one communicator, even if two have the same ranks. Use the same one on both "
            "sides, or if both are meant, use them in the same order.";
        return {finding};
    }
    note_uneven_loop(job, knot, finding);
    for (const auto& [rank, need] : knot.links) {
        const Process& process = *job.rank(rank);
        const Entry& call = process.activities.front().innermost();
        if (need->what != Need::What::collective ||
            !(opens_parallel_file(call) || call.outer != Call::none || is_hdf5(call.call)))
            continue;
        finding.culprit = job.site(call.path);
        finding.advice = advice_for_lone_call(call, finding.culprit && finding.culprit->is_python());
        if (!opens_parallel_file(call)) continue;
        const RankSet& absent = need->from->set;
        finding.summary =
            fmt::format("rank {} is opening a parallel file ({}), but {} {} elsewhere and will never join it", rank,
                        call_name(call), absent.words(), absent.verb("is", "are"));
        break;
    }
    for (const auto& [rank, need] : knot.links) note_library_collective(job, *job.rank(rank), *need, finding);
    return {finding};
}

}  // namespace

Findings deadlocks(const Evidence& evidence, const Symptoms&) { return find_deadlock(evidence, Caller::program); }
Findings deadlocks_inside_hdf5(const Evidence& evidence, const Symptoms&) {
    return find_deadlock(evidence, Caller::hdf5);
}

}  // namespace rollcall::rules
