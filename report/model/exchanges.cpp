// Compares what a waiting rank and the rank that it waits for have done since their last collective together.
#include "model/exchanges.h"

#include <algorithm>
#include <set>

#include "model/parting.h"

namespace rollcall::model {
namespace {

using Way = std::uint64_t;  // one of the stages of a path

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

    [[nodiscard]] std::optional<Slip> find() const {
        const std::vector<const Entry*> openings = unanswered_exchanges();
        if (openings.empty() || partner_.since.empty()) return std::nullopt;
        const Entry& opening = *openings.front();
        const Way exchange = exchange_of(opening).value_or(0);
        const Calls earlier = waiter_.since.first(&opening - waiter_.since.data());
        const bool has_turns = any_under(partner_.since, exchange);
        if ((has_turns && (openings.size() > 1 || has_talked_since(exchange))) || is_behind(exchange, earlier) ||
            has_own_way(exchange))
            return std::nullopt;

        // Where one line both sends and receives, the deadlock shows that line by itself.
        if (has_turns && exchange == paths_.route(opening.path)) return std::nullopt;

        const Entry& instead = has_turns ? latest(partner_) : first_beyond(earlier, opening);
        const std::optional<std::size_t> depth = parting_depth(paths_, opening.path, instead.path);
        if (!depth || paths_.passes(instead.path, exchange)) return std::nullopt;
        const std::array sites{*job_.site(opening.path), *job_.site(instead.path)};
        Slip slip{{{}, waiter_.process.rank, opening, where_parted(paths_, sites[0], sites)},
                  {{}, partner_.process.rank, instead, where_parted(paths_, sites[1], sites)}};
        if (has_turns) {
            const std::vector<Way>& stages = paths_.stages(opening.path);
            slip.calling.site = paths_.site_at(opening.path, std::ranges::find(stages, exchange) - stages.begin());
        } else {
            weigh(earlier.empty() ? waiter_.before : earlier, slip);
        }
        return slip;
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
        return model::names(job_, course.process, call.scope, peer, other.process.rank);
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

    // The partner's last dealings with the waiter were elsewhere. Only the order of their turns can tell if that is
    // wrong.
    [[nodiscard]] bool has_talked_since(Way exchange) const {
        const auto last = std::find_if(partner_.since.rbegin(), partner_.since.rend(), [&](const Entry& call) {
            return moves_message(call) && ((sends(call) && names(partner_, call, call.peer, waiter_)) ||
                                           names(partner_, call, call.source, waiter_));
        });
        return last != partner_.since.rend() && !paths_.passes(last->path, exchange);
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

    // Whichever of the two lines is reached first is the one that only some ranks ran.
    void weigh(Calls earlier, Slip& slip) const {
        slip.is_sure = slip.calling.site.file == slip.passing.site.file && slip.calling.site.line != 0 &&
                       slip.passing.site.line != 0;
        if (!slip.is_sure) return;
        const Precedence order = precedence(paths_, {earlier.empty() ? PathId::unknown : earlier.back().path},
                                            slip.calling.site, slip.passing.site);
        if (order.is_swapped) std::swap(slip.calling, slip.passing);
        slip.is_exchange = !order.is_swapped;
        const Site& first = slip.calling.site;
        const Course& its = order.is_swapped ? partner_ : waiter_;
        slip.is_sure = order.is_sure || any_under(its.before, paths_.stages(first.path)[first.depth]);
    }

    const Job& job_;
    const Paths& paths_;
    Course waiter_;
    Course partner_;
    std::set<Way> two_way_;
};

bool went(const Job& job, const Entry& call, const Slip::Side& side) {
    return job.paths->passes(call.path, job.paths->stages(side.site.path)[side.site.depth]);
}

// Adds the other ranks to the side whose way they went. In a large job that is told from where they wait.
void take_sides(const Job& job, Slip& slip) {
    constexpr Rank most_read = 128;
    for (Rank rank = 0; rank < job.size(); ++rank) {
        const Process* process = job.rank(rank);
        if (process == nullptr) continue;
        Calls since = process->activities.empty() ? Calls() : process->activities.front().calls;
        if (job.size() <= most_read) {
            const auto courses =
                since_last_together(*process, *job.rank((slip.is_exchange ? slip.calling : slip.passing).witness));
            if (courses && !courses->first.since.empty()) since = courses->first.since;
        }
        const auto has_gone = [&](const Slip::Side& side) {
            return std::ranges::any_of(since, [&](const Entry& call) { return went(job, call, side); });
        };
        // A rank that strayed may have gone on to the exchange, and one that exchanged to the other's line.
        Slip::Side& odd = slip.calling;
        Slip::Side& other = slip.passing;
        if (rank == odd.witness || (rank != other.witness && has_gone(odd))) {
            odd.ranks.add(rank);
        } else if (rank == other.witness || has_gone(other)) {
            other.ranks.add(rank);
        }
    }
}

// Whether the two sides' lines come up for the first time since their last collective together.
bool is_first_turn(const Job& job, const Slip& slip) {
    const Courses courses = since_last_together(*job.rank(slip.calling.witness), *job.rank(slip.passing.witness));
    return courses && std::ranges::none_of(courses->first.since, [&](const Entry& call) {
               return call.serial < slip.calling.call.serial &&
                      (went(job, call, slip.calling) || went(job, call, slip.passing));
           });
}

// A deadlocked rank that waits for a message of one partner's, or for that partner to take one.
struct Stuck {
    const Process* waiter;
    const Process* partner;
    const Need* need;
};

std::vector<Stuck> stuck_pairs(const Job& job, const Waits& waits) {
    std::vector<Stuck> pairs;
    for (const Wait& wait : waits.all) {
        if (!waits.deadlocked(wait.process->rank)) continue;
        for (const Need& need : wait.needs) {
            const bool for_message = need.what == Need::What::message || need.what == Need::What::receive;
            if (!for_message || need.strength == Need::Strength::met || need.from->ranks.size() != 1) continue;
            const Process* partner = job.rank(need.from->ranks.front());
            if (partner != nullptr && partner != wait.process && waits.never_acts(partner->rank))
                pairs.push_back({wait.process, partner, &need});
        }
    }
    return pairs;
}

// Most pairs in a large job are stuck at the same two places. Two ranks that wait for each other are nearest the fault.
std::vector<Stuck> a_few_of(std::vector<Stuck> pairs) {
    constexpr std::size_t most_pairs = 16;
    std::set<std::pair<const Process*, const Process*>> edges;
    for (const Stuck& pair : pairs) edges.emplace(pair.waiter, pair.partner);
    std::ranges::stable_partition(pairs,
                                  [&](const Stuck& pair) { return edges.contains({pair.partner, pair.waiter}); });
    std::set<std::tuple<Need::What, PathId, PathId>> places;
    std::vector<Stuck> few;
    for (const Stuck& pair : pairs) {
        const std::vector<Activity>& there = pair.partner->activities;
        if (places
                .emplace(pair.need->what, pair.need->path,
                         there.empty() ? PathId::unknown : there.front().outermost().path)
                .second)
            few.push_back(pair);
        if (few.size() == most_pairs) break;
    }
    return few;
}

}  // namespace

std::optional<Slip> find_bypass(const Job& job, const Waits& waits) {
    const std::vector<Stuck> pairs = a_few_of(stuck_pairs(job, waits));
    // Earlier turns are the better evidence, where there are any.
    for (const Stuck& pair : pairs) {
        std::optional<Slip> slip = find_slip(job, *pair.waiter, *pair.partner);
        if (!slip) continue;
        is_first_turn(job, *slip) ? take_sides(job, *slip) : add_partners(job, *slip);
        return slip;
    }
    for (const Stuck& pair : pairs) {
        const Courses courses = since_last_together(*pair.waiter, *pair.partner);
        std::optional<Slip> slip = courses ? Partners(job, courses->first, courses->second).find() : std::nullopt;
        if (!slip) continue;
        take_sides(job, *slip);
        return slip;
    }
    return std::nullopt;
}

}  // namespace rollcall::model
