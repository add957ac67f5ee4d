// Compares digests, and reads histories only where the digests differ.
#include "model/matcher.h"

#include <algorithm>
#include <bit>
#include <map>
#include <set>

namespace rollcall::model {
namespace {

using Type = Divergence::Type;

constexpr std::size_t most_parties = 48;
constexpr std::uint64_t most_comparisons = 4'000'000;

std::deque<Party> parties_of(const Scope& scope) {
    std::map<format::Digest, std::vector<Member>> by_digest;
    for (const Member& member : scope.members) by_digest[member.view->digest].push_back(member);
    std::deque<Party> parties;
    if (by_digest.size() < 2) return parties;
    std::vector<std::vector<Member>> groups;
    groups.reserve(by_digest.size());
    for (auto& [digest, members] : by_digest) groups.push_back(std::move(members));
    std::ranges::sort(groups, [](const auto& a, const auto& b) {
        return std::pair(b.size(), a.front().rank()) < std::pair(a.size(), b.front().rank());
    });
    // The odd ones out are among the smallest.
    if (groups.size() > most_parties) groups.erase(groups.begin() + most_parties / 2, groups.end() - most_parties / 2);
    for (std::vector<Member>& members : groups) {
        const auto whole =
            std::ranges::find_if(members, [](const Member& member) { return !member.process->archive_left; });
        Sequence sequence(whole != members.end() ? *whole : members.front());
        parties.push_back({std::move(members), std::move(sequence)});
    }
    return parties;
}

class Comparison {
  public:
    explicit Comparison(const Divergence& sought) : parties_(sought.parties), values_(sought.values) {}

    // The first conflict among the calls that are still known.
    std::optional<std::pair<Type, std::uint64_t>> first_conflict() {
        std::uint64_t period = 0;
        for (const Party& party : parties_) period = std::max(period, party.sequence.longest_period());
        std::vector<Interval> places;
        for (const Party& party : parties_) party.sequence.add_places_to_look(period, places);
        std::ranges::sort(places);
        std::uint64_t position = 1;
        std::uint64_t budget = most_comparisons;
        for (const Interval place : places) {
            for (position = std::max(position, place.first); position <= place.last && budget > 0; ++position) {
                if (const std::optional<Type> type = conflict_at(position)) return std::pair(*type, position);
                budget -= std::min<std::uint64_t>(budget, parties_.size() / 2);
            }
        }
        return std::nullopt;
    }

    // Where the digests first differ, if that is before `limit`.
    [[nodiscard]] std::optional<Interval> first_digest_difference(std::uint64_t limit) const {
        // Records that match without being equal make the digests differ for good.
        if (harmless_difference_) return std::nullopt;
        std::set<std::uint64_t> positions;
        for (const Party& party : parties_) {
            for (const std::uint64_t position : party.sequence.digest_positions()) positions.insert(position);
        }
        std::uint64_t agreed = 0;
        for (auto position = positions.upper_bound(0); position != positions.end() && *position < limit; ++position) {
            std::set<format::Digest> digests;
            std::size_t known = 0;
            std::size_t reached = 0;
            for (const Party& party : parties_) {
                reached += party.sequence.member.count() >= *position ? 1 : 0;
                if (const auto digest = party.sequence.digest_at(*position)) {
                    digests.insert(*digest);
                    ++known;
                }
            }
            if (digests.size() > 1) return narrow({agreed + 1, *position}, *digests.begin(), *digests.rbegin());
            if (known == reached) agreed = *position;
        }
        return std::nullopt;
    }

  private:
    std::optional<Type> conflict_at(std::uint64_t position) {
        std::vector<const Entry*> distinct;
        std::optional<Call> call;
        std::optional<Type> conflict;
        for (const Party& party : parties_) {
            const Step step = party.sequence.at(position);
            if (!step) continue;
            if (call && *call != matching_form(step->call)) return Type::calls;
            call = matching_form(step->call);
            const auto equal = [&](const Entry* other) { return other->agreement == step->agreement; };
            if (!step.exact || std::ranges::any_of(distinct, equal)) continue;
            for (const Entry* other : distinct) {
                if (!compatible(*other, *step.entry, values_)) conflict = Type::arguments;
            }
            distinct.push_back(step.entry);
        }
        harmless_difference_ = harmless_difference_ || (!conflict && distinct.size() > 1);
        return conflict;
    }

    // If one call differs, k from the end, the weighted sums differ by k times as much as the plain ones.
    static Interval narrow(Interval range, format::Digest a, format::Digest b) {
        const std::uint64_t plain = a.sum - b.sum;
        const std::uint64_t weighted = a.weighted - b.weighted;
        if (plain == 0) return range;
        const int shift = std::countr_zero(plain);
        std::uint64_t inverse = 1;  // of the odd part, modulo 2^64, by Newton's method
        for (int bits = 1; bits < 64; bits *= 2) inverse *= 2 - (plain >> shift) * inverse;
        const std::uint64_t from_end = (weighted >> shift) * inverse << shift >> shift;
        if (from_end - 1 > range.last - range.first || from_end * plain != weighted) return range;
        return {range.last + 1 - from_end, range.last + 1 - from_end};
    }

    const std::deque<Party>& parties_;
    Values values_;
    bool harmless_difference_ = false;
};

// Where the shortest ended sequence stops, if another goes on.
std::optional<std::uint64_t> first_missing(const Scope& scope) {
    std::uint64_t shortest_ended = UINT64_MAX;
    std::uint64_t longest = 0;
    for (const Member& member : scope.members) {
        if (member.ended()) shortest_ended = std::min(shortest_ended, member.count());
        longest = std::max(longest, member.count());
    }
    return shortest_ended < longest ? std::optional(shortest_ended + 1) : std::nullopt;
}

}  // namespace

bool compatible(const Entry& a, const Entry& b, Values values) {
    const auto agree = [](auto one, auto other, auto any) { return one == other || one == any || other == any; };
    const bool same_thing = (a.object != 0 && a.object == b.object) || (takes_file_name(a.shape()) && a.text == b.text);
    const bool bystander = a.peer == format::any_peer || b.peer == format::any_peer;
    const bool any_value = values == Values::ignored && (a.call == Call::H5Awrite || a.shape() == Shape::nc_attribute);
    return matching_form(a.call) == matching_form(b.call) &&
           (bystander || any_value || (a.peer == b.peer && a.tag == b.tag)) &&
           agree(a.bytes, b.bytes, format::any_bytes) &&
           (same_thing || agree(a.signature, b.signature, format::any_signature));
}

std::optional<Divergence> first_divergence(const Scope& scope, Values values) {
    Divergence divergence{.values = values, .parties = parties_of(scope)};
    if (divergence.parties.empty()) return std::nullopt;
    Comparison comparison(divergence);
    std::optional<std::pair<Type, std::uint64_t>> first = comparison.first_conflict();
    if (const auto missing = first_missing(scope); missing && (!first || *missing < first->second)) {
        first = {Type::missing, *missing};
    }
    const bool loose = std::ranges::any_of(scope.members, [](const Member& member) { return member.view->loose; });
    if (const auto lost =
            loose ? std::nullopt : comparison.first_digest_difference(first ? first->second : UINT64_MAX)) {
        first = {Type::lost, lost->first};
        divergence.last_position = lost->last;
    }
    if (!first) return std::nullopt;
    std::tie(divergence.type, divergence.position) = *first;
    return divergence;
}

}  // namespace rollcall::model
