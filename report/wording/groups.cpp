// Groups ranks by the text of their rows.
#include "wording/groups.h"

#include <algorithm>

#include "model/words.h"

namespace rollcall::wording {

void Groups::add(Rank rank, const Group& like) {
    const std::string site = like.site ? like.site->file + like.site->words() : "";
    const auto [group, added] = groups_.try_emplace({like.call, name(like.state), site, like.detail}, like);
    if (added) group->second.ranks = {};
    group->second.ranks.add(rank);
}

RankSet Groups::ranks() const {
    RankSet all;
    for (const Group& group : finish()) all.add(group.ranks);
    return all;
}

std::vector<Group> Groups::finish() const {
    constexpr std::size_t many = 6;
    constexpr std::size_t kept_apart = 3;
    std::vector<Group> result;
    const auto by_rank = [](const Group& group) { return group.ranks.front(); };
    const auto kin = [](const auto& entry) {
        return std::tie(std::get<0>(entry.first), std::get<1>(entry.first), std::get<2>(entry.first));
    };
    for (auto first = groups_.begin(); first != groups_.end();) {
        std::vector<Group> family;
        auto next = first;
        for (; next != groups_.end() && kin(*next) == kin(*first); ++next) family.push_back(next->second);
        first = next;
        if (groups_.size() > many && family.size() > kept_apart + 1) {
            std::ranges::sort(family, {},
                              [&](const Group& group) { return std::pair(-group.ranks.size(), by_rank(group)); });
            Group& rest = family[kept_apart];
            for (const Group& group : std::span(family).subspan(kept_apart + 1)) rest.ranks.add(group.ranks);
            rest.detail += fmt::format(", and {} more like it", family.size() - kept_apart - 1);
            family.resize(kept_apart + 1);
        }
        std::ranges::move(family, std::back_inserter(result));
    }
    std::ranges::stable_sort(result, {}, by_rank);
    return result;
}

void append(std::vector<Group>& groups, const Groups& more) {
    std::ranges::move(more.finish(), std::back_inserter(groups));
}

}  // namespace rollcall::wording
