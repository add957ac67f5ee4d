// Replays the archive.
#include "model/sequence.h"

#include <algorithm>

namespace rollcall::model {
namespace {

std::uint64_t place_in_sequence(const Entry* entry) { return entry->position; }

}  // namespace

Sequence::Sequence(Member of) : member(of) {
    const History& history = member.process->history();
    const auto ours = [&](const Entry& entry) {
        return entry.scope == member.view->number && entry.position - 1 < member.count();
    };
    for (const Entry& entry : history.archive) {
        if (ours(entry) && (archived_.empty() || place_in_sequence(archived_.back()) < place_in_sequence(&entry))) {
            archived_.push_back(&entry);
        }
    }
    for (const Entry& entry : history.ring) {
        if (!ours(entry)) continue;
        if (!recent_.empty() && place_in_sequence(recent_.back()) + 1 != place_in_sequence(&entry)) recent_.clear();
        recent_.push_back(&entry);
    }
    if (!recent_.empty() && place_in_sequence(recent_.back()) != member.count()) recent_.clear();
    for (const Checkpoint& checkpoint : history.checkpoints) {
        if (checkpoint.scope == member.view->number && checkpoint.digest.count <= member.count()) {
            checkpoints_.push_back(checkpoint.digest);
        }
    }
    archive_end_ = member.view->archive_end != 0 ? member.view->archive_end : member.count() + 1;
}

Step Sequence::at(std::uint64_t position) const {
    if (position - 1 >= member.count()) return {};
    const std::uint64_t from_end = member.count() - position;
    if (from_end < recent_.size()) return {recent_[recent_.size() - 1 - from_end], true};
    return position < archive_end_ ? replay(position) : Step{};
}

Step Sequence::replay(std::uint64_t position) const {
    // Each hop goes back to the period that ends at the last archived call.
    std::vector<std::pair<std::uint64_t, bool>> hops;
    Step step;
    while (true) {
        if (const auto known = replayed_.find(position); known != replayed_.end()) {
            step = known->second;
            break;
        }
        const auto after = std::ranges::upper_bound(archived_, position, {}, place_in_sequence);
        if (after == archived_.begin()) break;
        const Entry& last = **std::prev(after);
        if (last.position == position) {
            step = {*std::prev(after), true};
            break;
        }
        if (last.period == 0 || last.period > last.position) break;
        hops.emplace_back(position, !last.coarse);
        position = last.position - last.period + 1 + (position - last.position - 1) % last.period;
    }
    for (; !hops.empty(); hops.pop_back()) {
        step.exact = step.exact && hops.back().second;
        if (hops.size() > 1) replayed_[hops.back().first] = step;
    }
    return step;
}

std::optional<format::Digest> Sequence::digest_at(std::uint64_t position) const {
    if (position > member.count()) return std::nullopt;
    if (member.count() - position <= recent_.size()) {
        format::Digest digest = member.view->digest;
        for (auto entry = recent_.rbegin(); digest.count > position; ++entry) {
            digest.take_back((*entry)->agreement);
        }
        return digest;
    }
    const auto found = std::ranges::find(checkpoints_, position, &format::Digest::count);
    return found != checkpoints_.end() ? std::optional(*found) : std::nullopt;
}

std::vector<std::uint64_t> Sequence::digest_positions() const {
    std::vector<std::uint64_t> positions{member.count() - recent_.size(), member.count()};
    for (const format::Digest& checkpoint : checkpoints_) positions.push_back(checkpoint.count);
    return positions;
}

void Sequence::add_places_to_look(std::uint64_t other_period, std::vector<Interval>& places) const {
    for (const Entry* entry : archived_) {
        places.push_back({place_in_sequence(entry), place_in_sequence(entry) + entry->period + other_period});
    }
    if (!recent_.empty()) places.push_back({place_in_sequence(recent_.front()), member.count()});
}

std::uint64_t Sequence::longest_period() const {
    std::uint16_t longest = 0;
    for (const Entry* entry : archived_) longest = std::max(longest, entry->period);
    return std::min(longest, format::longest_period);
}

}  // namespace rollcall::model
