// Compares what a waiting rank and the rank that it waits for have done since their last collective together.
#include "model/exchanges.h"

#include <algorithm>
#include <map>
#include <set>

#include "model/conditions.h"
#include "model/parting.h"

namespace rollcall::model {
namespace {

using Calls = std::span<const Entry>;
using Way = std::uint64_t;  // one of the stages of a path

bool is_programs(const Entry& call) { return call.depth == 0 && !call.by_hdf5; }
// A start does not say what it starts, and libraries start both directions together.
bool sends(const Entry& call) {
    return call.shape() == Shape::start || (info(call.call).has(Arg::destination) && call.peer >= 0);
}
bool receives(const Entry& call) {
    return call.shape() == Shape::start || (info(call.call).has(Arg::source) && call.source != format::no_peer);
}
bool moves_message(const Entry& call) {
    return is_programs(call) && !info(call.call).has(Arg::new_persistent_request) && call.shape() != Shape::probe &&
           (sends(call) || receives(call));
}

// One rank's calls, on either side of the last collective that it shared with another.
struct Course {
    const Process& process;
    Calls before;
    Calls since;
};

std::optional<std::pair<Course, Course>> since_last_together(const Process& one, const Process& other) {
    const Calls first(one.history().ring);
    const Calls second(other.history().ring);
    const auto meeting = [](const Process& process, const Entry& call) {
        const ScopeView* scope = call.position != 0 && is_programs(call) ? process.scope(call.scope) : nullptr;
        return std::pair(scope != nullptr ? scope->id : 0, call.position);
    };
    std::map<std::pair<std::uint64_t, std::uint64_t>, std::size_t> met;
    for (std::size_t at = 0; at < second.size(); ++at) {
        if (const auto key = meeting(other, second[at]); key.first != 0) met[key] = at + 1;
    }
    const auto split = [&](std::size_t own, std::size_t theirs) {
        return std::pair(Course{one, first.first(own), first.subspan(own)},
                         Course{other, second.first(theirs), second.subspan(theirs)});
    };
    for (std::size_t after = first.size(); after > 0; --after) {
        if (const auto found = met.find(meeting(one, first[after - 1])); found != met.end())
            return split(after, found->second);
    }
    const bool from_start =
        !first.empty() && !second.empty() && first.front().serial == 1 && second.front().serial == 1;
    return from_start ? std::optional(split(1, 1)) : std::nullopt;
}

class Partners {
  public:
    Partners(const Job& job, const Course& waiter, const Course& partner)
        : job_(job), paths_(*job.paths), waiter_(waiter), partner_(partner) {
        std::set<Way> sending;
        std::set<Way> receiving;
        for (const Entry& call : waiter.since) {
            if (!moves_message(call)) continue;
            const std::vector<Way>& stages = paths_.stages(call.path);
            if (sends(call)) sending.insert(stages.begin(), stages.end());
            if (receives(call)) receiving.insert(stages.begin(), stages.end());
        }
        std::ranges::set_intersection(sending, receiving, std::inserter(two_way_, two_way_.end()));
    }

    [[nodiscard]] std::optional<Bypass> find() const {
        const std::vector<const Entry*> openings = unanswered_exchanges();
        if (openings.empty() || partner_.since.empty()) return std::nullopt;
        const Entry& opening = *openings.front();
        const Way exchange = exchange_of(opening).value_or(0);
        const Calls earlier = waiter_.since.first(&opening - waiter_.since.data());
        const bool has_turns = any_under(partner_.since, exchange);
        if ((has_turns && openings.size() > 1) || is_behind(exchange, earlier) || has_own_way(exchange))
            return std::nullopt;

        const Entry& instead = has_turns ? latest(partner_) : first_beyond(earlier, opening);
        const std::optional<std::size_t> depth = parting_depth(paths_, opening.path, instead.path);
        if (!depth || paths_.passes(instead.path, exchange)) return std::nullopt;
        const std::array sites{*job_.site(opening.path), *job_.site(instead.path)};
        Bypass bypass{{{}, waiter_.process.rank, opening, where_parted(paths_, sites[0], sites)},
                      {{}, partner_.process.rank, instead, where_parted(paths_, sites[1], sites)}};
        const std::vector<Way>& stages = paths_.stages(opening.path);
        const std::size_t exchange_depth = std::ranges::find(stages, exchange) - stages.begin();
        if (!has_turns) {
            weigh(earlier.empty() ? waiter_.before : earlier, bypass);
        } else if (is_detour(bypass.passing.site, bypass.exchanging.site, exchange_depth)) {
            bypass.passing_strayed = true;
        } else if (exchange == stages.back()) {
            // One line both sends and receives, and the deadlock shows that line by itself.
            return std::nullopt;
        } else {
            bypass.exchanging.site = paths_.site_at(opening.path, exchange_depth);
        }
        return bypass;
    }

  private:
    [[nodiscard]] std::optional<Way> exchange_of(const Entry& call) const {
        const std::vector<Way>& stages = paths_.stages(call.path);
        const auto found =
            std::find_if(stages.rbegin(), stages.rend(), [&](Way stage) { return two_way_.contains(stage); });
        return found != stages.rend() ? std::optional(*found) : std::nullopt;
    }
    [[nodiscard]] bool any_under(Calls calls, Way stage) const {
        return std::ranges::any_of(calls, [&](const Entry& call) { return paths_.passes(call.path, stage); });
    }
    [[nodiscard]] bool names(const Course& course, const Entry& call, std::int32_t peer, const Course& other) const {
        const Scope* scope = job_.scope(course.process, call.scope);
        return scope != nullptr && peer >= 0 && scope->rank_at(peer) == other.process.rank;
    }
    static const Entry& latest(const Course& course) {
        const auto found = std::find_if(course.since.rbegin(), course.since.rend(), is_programs);
        return found != course.since.rend() ? *found : course.since.back();
    }

    // The first call of each exchange in which the waiter expected more of its partner than that gave.
    [[nodiscard]] std::vector<const Entry*> unanswered_exchanges() const {
        std::vector<const Entry*> openings;
        std::set<Way> seen;
        for (const Entry& call : waiter_.since) {
            const std::optional<Way> exchange = moves_message(call) ? exchange_of(call) : std::nullopt;
            if (exchange && seen.insert(*exchange).second && is_unanswered(*exchange)) openings.push_back(&call);
        }
        return openings;
    }

    [[nodiscard]] bool is_unanswered(Way exchange) const {
        // Both were inside it already.
        if (!partner_.before.empty() && paths_.passes(partner_.before.back().path, exchange)) return false;
        std::int64_t expected = 0;
        bool involves_partner = false;
        for (const Entry& call : waiter_.since) {
            if (!moves_message(call) || !paths_.passes(call.path, exchange)) continue;
            expected += names(waiter_, call, call.source, partner_) ? 1 : 0;
            involves_partner = involves_partner || expected > 0 || call.shape() == Shape::start ||
                               call.source == format::any_peer || names(waiter_, call, call.peer, partner_);
        }
        if (!any_under(partner_.since, exchange)) return involves_partner;
        // It has had turns of its own. They must be whole ones, or the fault lies inside the exchange.
        std::int64_t balance = 0;
        for (const Entry& call : partner_.since) {
            if (!moves_message(call) || !paths_.passes(call.path, exchange)) continue;
            expected -= sends(call) && names(partner_, call, call.peer, waiter_) ? 1 : 0;
            balance += (sends(call) ? 1 : 0) - (receives(call) ? 1 : 0);
        }
        return expected > 0 && balance == 0;
    }

    // The partner is stuck in something that the waiter has been through, and has yet to come to the exchange.
    [[nodiscard]] bool is_behind(Way exchange, Calls earlier) const {
        const Entry& now = latest(partner_);
        const std::optional<Way> stuck_in = exchange_of(now);
        return stuck_in == exchange || any_under(earlier, stuck_in.value_or(paths_.route(now.path)));
    }

    // The partner talks to the waiter from code that the waiter never runs, as a server does to a client.
    [[nodiscard]] bool has_own_way(Way exchange) const {
        if (any_under(partner_.before, exchange) || any_under(partner_.since, exchange)) return false;
        return std::ranges::any_of(partner_.since, [&](const Entry& call) {
            const bool to_waiter = (sends(call) && names(partner_, call, call.peer, waiter_)) ||
                                   names(partner_, call, call.source, waiter_) || call.source == format::any_peer;
            if (!moves_message(call) || !to_waiter) return false;
            const Way own = exchange_of(call).value_or(paths_.route(call.path));
            return !any_under(waiter_.before, own) && !any_under(waiter_.since, own);
        });
    }

    // The partner's first call that belongs to nothing that the waiter did before the exchange.
    [[nodiscard]] const Entry& first_beyond(Calls earlier, const Entry& opening) const {
        std::set<Way> done;
        for (const Entry& call : earlier) done.insert(paths_.stages(call.path).begin(), paths_.stages(call.path).end());
        for (const Way stage : paths_.stages(opening.path)) done.erase(stage);
        const auto is_done = [&](const Entry& call) {
            return std::ranges::any_of(paths_.stages(call.path), [&](Way stage) { return done.contains(stage); });
        };
        const auto last_done = std::find_if(partner_.since.rbegin(), partner_.since.rend(), is_done);
        const auto next = std::find_if(last_done.base(), partner_.since.end(), is_programs);
        return next != partner_.since.end() ? *next : latest(partner_);
    }

    // Each turn of a loop makes the exchange once, and only some turns make the other call, as with a dump of the
    // state.
    [[nodiscard]] bool is_detour(const Site& passing, const Site& exchanging, std::size_t exchange_depth) const {
        const std::vector<Site>& frames = paths_.frames(exchanging.path);
        for (std::size_t depth = exchanging.depth + 1; depth <= exchange_depth; ++depth) {
            if (frames[depth].loop != 0) return false;
        }
        return passing.loop != 0 && passing.loop == exchanging.loop && passing.file == exchanging.file &&
               has_condition(paths_, passing, exchanging) &&
               !has_condition(paths_, exchanging, passing, exchange_depth);
    }

    // Whichever of the two lines is reached first is the one that only some ranks ran.
    void weigh(Calls earlier, Bypass& bypass) const {
        const Site& exchanging = bypass.exchanging.site;
        const Site& passing = bypass.passing.site;
        if (exchanging.file != passing.file || exchanging.line == 0 || passing.line == 0) {
            bypass.is_sure = false;
            return;
        }
        const PathId last = earlier.empty() ? PathId::unknown : earlier.back().path;
        const auto turn = [&](const Site& site) { return turn_after(paths_, last, site); };
        bypass.passing_strayed = turn(passing) < turn(exchanging);
        // A line below may instead lie past the end of the loop.
        const Site& first = bypass.passing_strayed ? passing : exchanging;
        const Course& its = bypass.passing_strayed ? partner_ : waiter_;
        bypass.is_sure = turn(passing).is_next == turn(exchanging).is_next ||
                         any_under(its.before, paths_.stages(first.path)[first.depth]);
    }

    const Job& job_;
    const Paths& paths_;
    Course waiter_;
    Course partner_;
    std::set<Way> two_way_;
};

// Adds the other ranks to the side whose way they went. In a large job that is told from where they wait.
void take_sides(const Job& job, Bypass& bypass) {
    constexpr Rank most_read = 128;
    const Paths& paths = *job.paths;
    const auto stage_of = [&](const Bypass::Side& side) { return paths.stages(side.site.path)[side.site.depth]; };
    for (Rank rank = 0; rank < job.size(); ++rank) {
        const Process* process = job.rank(rank);
        if (process == nullptr) continue;
        Calls since = process->activities.empty() ? Calls() : process->activities.front().calls;
        if (job.size() <= most_read) {
            const auto courses = since_last_together(*process, *job.rank(bypass.exchanging.witness));
            if (courses && !courses->first.since.empty()) since = courses->first.since;
        }
        const auto went = [&](const Bypass::Side& side) {
            return std::ranges::any_of(since,
                                       [&](const Entry& call) { return paths.passes(call.path, stage_of(side)); });
        };
        // A rank that strayed may have gone on to the exchange, and one that exchanged to the other's line.
        Bypass::Side& odd = bypass.passing_strayed ? bypass.passing : bypass.exchanging;
        Bypass::Side& other = bypass.passing_strayed ? bypass.exchanging : bypass.passing;
        if (rank == odd.witness || (rank != other.witness && went(odd))) {
            odd.ranks.add(rank);
        } else if (rank == other.witness || went(other)) {
            other.ranks.add(rank);
        }
    }
}

}  // namespace

std::optional<Bypass> find_bypass(const Job& job, const Waits& waits) {
    constexpr std::size_t most_pairs = 16;
    std::set<std::tuple<Need::What, PathId, PathId>> tried;
    for (const Wait& wait : waits.all) {
        if (!waits.deadlocked(wait.process->rank)) continue;
        for (const Need& need : wait.needs) {
            const bool for_message = need.what == Need::What::message || need.what == Need::What::receive;
            if (!for_message || need.strength == Need::Strength::met || need.from->ranks.size() != 1) continue;
            const Process* partner = job.rank(need.from->ranks.front());
            if (partner == nullptr || partner == wait.process || !waits.never_acts(partner->rank)) continue;
            // Most pairs in a large job are stuck at the same two places.
            const PathId there =
                partner->activities.empty() ? PathId::unknown : partner->activities.front().outermost().path;
            if (tried.size() >= most_pairs || !tried.emplace(need.what, need.path, there).second) continue;
            const auto courses = since_last_together(*wait.process, *partner);
            std::optional<Bypass> bypass =
                courses ? Partners(job, courses->first, courses->second).find() : std::nullopt;
            if (!bypass) continue;
            take_sides(job, *bypass);
            return bypass;
        }
    }
    return std::nullopt;
}

}  // namespace rollcall::model
