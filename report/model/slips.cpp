// Reduces two ranks' calls to the turns that they took with each other, and walks along both until they differ.
#include "model/slips.h"

#include <algorithm>
#include <set>

#include "model/parting.h"

namespace rollcall::model {
namespace {

using Stage = std::uint64_t;  // of a path

// One rank's calls with the other in one pass through an exchange, or a collective that the other has not entered.
struct Round {
    Stage stage = 0;
    const Entry* first = nullptr;
    const Entry* last = nullptr;

    bool operator==(const Round& other) const { return stage == other.stage; }
};
using Rounds = std::span<const Round>;

constexpr std::size_t good_while = 16;  // rounds

// How many rounds a slip must have on either side, where the calls that are compared begin or end at no real boundary.
struct Margins {
    std::size_t before = 0;
    std::size_t after = 0;
};

// Whether the two agree for as long as both go on, or at least for a good while.
bool go_on_alike(Rounds one, Rounds other) {
    const std::size_t length = std::min({one.size(), other.size(), good_while});
    return std::ranges::equal(one.first(length), other.first(length));
}

// The fewest rounds that one side can leave out, so that both agree again. 0 if no such number is found.
std::size_t shift_between(Rounds one, Rounds other) {
    constexpr std::size_t longest_shift = 32;
    for (std::size_t shift = 1; shift <= longest_shift; ++shift) {
        if (shift <= one.size() && go_on_alike(one.subspan(shift), other)) return shift;
        if (shift <= other.size() && go_on_alike(one, other.subspan(shift))) return shift;
    }
    return 0;
}

class Dealings {
  public:
    Dealings(const Job& job, const Course& one, const Course& other)
        : job_(job), paths_(*job.paths), courses_{one, other} {
        has_persistent_requests_ = std::ranges::any_of(one.process.forms, [&](const Form& form) {
            return form.is_persistent && names(job, one.process, form.scope, form.peer, other.process.rank);
        });
        for (const std::size_t side : {0, 1}) {
            const std::set<Stage> out = stages_of(side, &Entry::peer, sends);
            const std::set<Stage> in = stages_of(1 - side, &Entry::source, receives);
            std::ranges::set_intersection(out, in, std::inserter(exchanges_, exchanges_.end()));
        }
    }

    [[nodiscard]] std::optional<Slip> first_slip(Margins margins) const {
        std::set<Stage> in_step = in_step_before();
        const std::array rounds{rounds_of(0, courses_[0].since, true), rounds_of(1, courses_[1].since, true)};
        for (std::size_t at = 0; at < std::min(rounds[0].size(), rounds[1].size()); ++at) {
            const std::array rest{Rounds(rounds[0]).subspan(at), Rounds(rounds[1]).subspan(at)};
            if (rest[0][0] == rest[1][0]) {
                in_step.insert(rest[0][0].stage);
                continue;
            }
            const std::size_t shift = shift_between(rest[0], rest[1]);
            // Two lines may stand in for each other.
            const bool both_go_on = rest[0].size() > 2 && rest[1].size() > 2;
            if (shift != 1 && both_go_on && go_on_alike(rest[0].subspan(1), rest[1].subspan(1))) continue;
            const auto was_in_step = [&](Rounds own) { return own[0].stage != 0 && in_step.contains(own[0].stage); };
            if (shift == 0 || std::ranges::none_of(rest, was_in_step)) break;
            if (at < margins.before || std::min(rest[0].size(), rest[1].size()) < margins.after) break;
            return slip_at(rounds, at);
        }
        return std::nullopt;
    }

  private:
    // A start does not say what it starts, so it may be any of the rank's persistent requests.
    [[nodiscard]] bool is_with_other(std::size_t side, const Entry& call, std::int32_t peer) const {
        if (!moves_message(call)) return false;
        return call.shape() == Shape::start
                   ? has_persistent_requests_
                   : names(job_, courses_[side].process, call.scope, peer, courses_[1 - side].process.rank);
    }

    [[nodiscard]] std::set<Stage> stages_of(std::size_t side, std::int32_t Entry::* peer,
                                            bool (*is_wanted)(const Entry&)) const {
        std::set<PathId> taken;
        for (const Calls calls : {courses_[side].before, courses_[side].since}) {
            for (const Entry& call : calls) {
                if (is_wanted(call) && is_with_other(side, call, call.*peer)) taken.insert(call.path);
            }
        }
        std::set<Stage> stages;
        for (const PathId path : taken) stages.insert(paths_.stages(path).begin(), paths_.stages(path).end());
        return stages;
    }

    // The innermost stage under which one of the two sends and the other receives, or 0.
    [[nodiscard]] Stage exchange_of(const Entry& call) const {
        const std::vector<Stage>& stages = paths_.stages(call.path);
        const auto found =
            std::find_if(stages.rbegin(), stages.rend(), [&](Stage stage) { return exchanges_.contains(stage); });
        return found != stages.rend() ? *found : 0;
    }

    [[nodiscard]] bool is_collective_with_other(std::size_t side, const Entry& call) const {
        const Scope* scope =
            call.position != 0 && is_programs(call) ? job_.scope(courses_[side].process, call.scope) : nullptr;
        return scope != nullptr &&
               std::ranges::count(courses_[1 - side].process.scopes(), scope->id(), &ScopeView::id) > 0;
    }

    [[nodiscard]] std::vector<Round> rounds_of(std::size_t side, Calls calls, bool with_collectives) const {
        std::vector<Round> rounds;
        std::set<PathId> in_round;
        // A loop over the neighbours or the requests makes one call several times before it waits.
        bool is_pending = false;
        for (const Entry& call : calls) {
            if (awaits_requests(call.shape())) is_pending = false;
            const bool is_message = (sends(call) && is_with_other(side, call, call.peer)) ||
                                    (receives(call) && is_with_other(side, call, call.source));
            if (!is_message && !(with_collectives && is_collective_with_other(side, call))) continue;
            const Stage stage = is_message ? exchange_of(call) : paths_.route(call.path);
            if (rounds.empty() || rounds.back().stage != stage || (!is_pending && in_round.contains(call.path))) {
                rounds.push_back({.stage = stage, .first = &call});
                in_round.clear();
            }
            in_round.insert(call.path);
            is_pending = makes_request(call.call) || call.shape() == Shape::start;
            rounds.back().last = &call;
        }
        return rounds;
    }

    [[nodiscard]] std::set<Stage> in_step_before() const {
        const std::vector<Round> one = rounds_of(0, courses_[0].before, false);
        const std::vector<Round> other = rounds_of(1, courses_[1].before, false);
        std::set<Stage> stages;
        for (auto own = one.rbegin(), theirs = other.rbegin();
             own != one.rend() && theirs != other.rend() && *own == *theirs; ++own, ++theirs)
            stages.insert(own->stage);
        return stages;
    }

    // With any ranks, beneath that line.
    [[nodiscard]] bool sends_and_receives(std::size_t side, const Site& site) const {
        const auto has = [&](bool (*is_wanted)(const Entry&)) {
            return std::ranges::any_of(courses_[side].since, [&](const Entry& call) {
                return moves_message(call) && is_wanted(call) &&
                       paths_.passes(call.path, paths_.stages(site.path)[site.depth]);
            });
        };
        return has(sends) && has(receives);
    }

    // Whether the other end of this call's message lies beneath that stage.
    [[nodiscard]] bool was_paired_under(std::size_t side, const Entry& call, Stage stage) const {
        const bool is_send = sends(call);
        const Process& sender = courses_[is_send ? side : 1 - side].process;
        const Process& receiver = courses_[is_send ? 1 - side : side].process;
        const auto is_so = [&](const Paired& pair) {
            return (is_send ? pair.send : pair.receive) == &call &&
                   paths_.passes((is_send ? pair.receive : pair.send)->path, stage);
        };
        return std::ranges::any_of(
            Pairing(job_, Stretch::latest, Pairing::Killed::trusted).latest_between(sender, receiver), is_so);
    }

    [[nodiscard]] LastCall last_before(Rounds rounds, std::size_t at) const {
        if (at == 0) return {courses_[0].before.empty() ? PathId::unknown : courses_[0].before.back().path};
        const Round& round = rounds[at - 1];
        const std::vector<Stage>& stages = paths_.stages(round.last->path);
        const std::size_t depth = std::ranges::find(stages, round.stage) - stages.begin();
        // A loop around a start goes over the requests of one exchange.
        const bool is_lone_start = round.last->shape() == Shape::start && depth > 0 && depth + 1 == stages.size();
        return {round.last->path, is_lone_start ? depth - 1 : depth};
    }

    // Whichever of the two lines is reached first is the one that only one rank ran.
    [[nodiscard]] std::optional<Slip> slip_at(const std::array<std::vector<Round>, 2>& rounds, std::size_t at) const {
        if (!parting_depth(paths_, rounds[0][at].first->path, rounds[1][at].first->path)) return std::nullopt;
        const LastCall last = last_before(rounds[0], at);
        const std::array ends{*job_.site(rounds[0][at].first->path), *job_.site(rounds[1][at].first->path)};
        const std::array sites{where_parted(paths_, ends[0], ends), where_parted(paths_, ends[1], ends)};
        const Precedence order = precedence(paths_, last, sites[0], sites[1]);
        const std::size_t caller = order.is_swapped ? 1 : 0;
        const std::size_t passer = 1 - caller;
        const Round& called = rounds[caller][at];

        const bool is_own_stage = exchanges_.contains(called.stage) && !paths_.passes(ends[passer].path, called.stage);
        const bool is_exchange = is_own_stage || sends_and_receives(caller, sites[caller]);
        // Any other call is no fault unless its rank is held up there, or its message was part of an exchange.
        if (!is_exchange && called.first->position == 0 && at + 1 < rounds[caller].size() &&
            !was_paired_under(caller, *called.first, rounds[passer][at].stage))
            return std::nullopt;
        // A start that the rank makes now and then by itself is for some third rank.
        const auto is_alike = [&](const Round& round) { return round.first->path == called.first->path; };
        if (!is_own_stage && called.first->shape() == Shape::start &&
            (std::ranges::count_if(rounds[caller], is_alike) > 1 ||
             std::ranges::count(courses_[caller].before, called.first->path, &Entry::path) > 0))
            return std::nullopt;
        // The other did enter it, and dealt only with third ranks. The fault lies inside the exchange.
        const Entry* from = at > 0 ? rounds[passer][at - 1].last + 1 : courses_[passer].since.data();
        const auto is_under = [&](const Entry& call) { return paths_.passes(call.path, called.stage); };
        if (is_own_stage && !paths_.passes(last.path, called.stage) &&
            std::any_of(from, rounds[passer][at].first, is_under))
            return std::nullopt;

        const auto side = [&](std::size_t which, const Site& site) {
            const Rank rank = courses_[which].process.rank;
            return Slip::Side{RankSet(rank), rank, *rounds[which][at].first, site};
        };
        return Slip{side(caller, left_out_at(paths_, sites[caller], last)), side(passer, sites[passer]), is_exchange,
                    order.is_sure};
    }

    const Job& job_;
    const Paths& paths_;
    std::array<Course, 2> courses_;
    bool has_persistent_requests_ = false;  // between the two
    std::set<Stage> exchanges_;
};

// A receive from any rank does not say whom it was with, and threads take no turns.
bool has_clear_order(const Course& course) {
    const auto first = std::ranges::find_if(course.since, moves_message);
    return std::ranges::none_of(course.since, [&](const Entry& call) {
        return moves_message(call) && (call.source == format::any_peer || call.thread != first->thread);
    });
}

std::optional<Slip> slip_in(const Job& job, const Courses& courses, Margins margins) {
    if (!courses || !has_clear_order(courses->first) || !has_clear_order(courses->second)) return std::nullopt;
    return Dealings(job, courses->first, courses->second).first_slip(margins);
}

}  // namespace

std::optional<Slip> find_slip(const Job& job, const Process& one, const Process& other) {
    if (&one == &other) return std::nullopt;
    if (const Courses together = since_last_together(one, other)) return slip_in(job, together, {});
    // The rings have wrapped since. The slip may lie in the openings of the run, or in what the rings still hold.
    if (auto early = slip_in(job, since_last_together(one, other, Stretch::opening), {.after = good_while}))
        return early;
    const Courses forth = since_oldest_message(job, one, other);
    return slip_in(job, forth ? forth : since_oldest_message(job, other, one), {.before = 2 * good_while});
}

void add_partners(const Job& job, Slip& slip) {
    constexpr std::size_t most_partners = 32;
    const auto is_alike = [&](const Slip::Side& one, const Slip::Side& other) { return one.site == other.site; };
    for (const Slip::Side* side : {&slip.calling, &slip.passing}) {
        const Process& witness = *job.rank(side->witness);
        std::set<Rank> partners;
        for (const Channel& channel : witness.channels) {
            const Scope* scope = job.scope(witness, channel.scope);
            if (scope != nullptr && channel.peer >= 0 && partners.size() < most_partners)
                partners.insert(scope->rank_at(channel.peer));
        }
        for (const Rank rank : partners) {
            if (job.rank(rank) == nullptr || slip.calling.ranks.contains(rank) || slip.passing.ranks.contains(rank))
                continue;
            const std::optional<Slip> also = find_slip(job, witness, *job.rank(rank));
            if (!also || !is_alike(also->calling, slip.calling) || !is_alike(also->passing, slip.passing)) continue;
            (also->calling.witness == rank ? slip.calling : slip.passing).ranks.add(rank);
        }
    }
}

}  // namespace rollcall::model
