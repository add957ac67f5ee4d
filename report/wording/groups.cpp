// Groups ranks by the text of their rows.
#include "wording/groups.h"

#include <algorithm>
#include <ranges>

#include "model/words.h"

#include "model/conditions.h"
#include "model/parting.h"

namespace rollcall::wording {

Groups::Key Groups::key_of(const Group& group) {
    return {group.call, name(group.state), group.site ? group.site->file + group.site->trail() : "", group.detail};
}

void Groups::add(Rank rank, const Group& like) {
    const auto [group, added] =
        groups_.try_emplace({key_of(like), like.site ? like.site->path : PathId::unknown}, like);
    if (added) group->second.ranks = {};
    group->second.ranks.add(rank);
}

Groups Groups::parted(const Paths& paths, PathId last_together) const {
    std::map<PathId, Site> by_path;
    for (const auto& [key, group] : groups_) {
        if (group.site) by_path.emplace(key.second, *group.site);
    }
    const auto sites = by_path | std::views::values;
    const std::vector<Site> all(sites.begin(), sites.end());
    for (auto& [path, site] : by_path) site = where_parted(paths, site, all, last_together);
    Groups moved;
    for (auto [key, group] : groups_) {
        if (group.site) group.site = by_path.at(key.second);
        moved.groups_[{key_of(group), key.second}] = group;
    }
    return moved;
}

Groups Groups::parted_unless_apart(const Job& job, std::optional<PathId> last_together) const {
    constexpr std::size_t most_histories = 8;
    std::vector<Rank> ranks;
    std::vector<Site> sites;
    for (const auto& [key, group] : groups_) {
        const bool is_new = std::ranges::find(sites, key.second, &Site::path) == sites.end();
        if (!group.site || !is_new || sites.size() == most_histories) continue;
        ranks.push_back(group.ranks.front());
        sites.push_back(*group.site);
    }
    const auto moves = [&](const Site& site) { return where_parted(*job.paths, site, sites).depth != site.depth; };
    if (std::ranges::none_of(sites, moves) || (std::ranges::all_of(sites, moves) && work_apart(job, ranks, sites)))
        return *this;
    return parted(*job.paths, last_together ? *last_together : model::last_together(job, ranks));
}

std::optional<Site> as_shown(const Job& job, const std::optional<Site>& site, const std::vector<Group>& groups) {
    for (const Group& group : groups) {
        if (site && group.site && job.paths->route(group.site->path) == job.paths->route(site->path)) return group.site;
    }
    return site;
}

RankSet Groups::ranks() const {
    RankSet all;
    for (const Group& group : finish()) all.add(group.ranks);
    return all;
}

std::vector<Group> Groups::finish() const {
    constexpr std::size_t many = 6;
    constexpr std::size_t kept_apart = 3;
    std::map<Key, Group> rows;
    for (const auto& [key, group] : groups_) rows.try_emplace(key.first, group).first->second.ranks.add(group.ranks);
    std::vector<Group> result;
    const auto by_rank = [](const Group& group) { return group.ranks.front(); };
    const auto kin = [](const auto& entry) {
        return std::tie(std::get<0>(entry.first), std::get<1>(entry.first), std::get<2>(entry.first));
    };
    for (auto first = rows.begin(); first != rows.end();) {
        std::vector<Group> family;
        auto next = first;
        for (; next != rows.end() && kin(*next) == kin(*first); ++next) family.push_back(next->second);
        first = next;
        if (rows.size() > many && family.size() > kept_apart + 1) {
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

void point_at_condition(const Job& job, Finding& finding) {
    const auto own = std::ranges::find(finding.groups, finding.culprit, &Group::site);
    if (!finding.culprit || own == finding.groups.end()) return;
    std::vector<Site> others;
    for (const Group& group : finding.groups) {
        if (group.site && &group != &*own) others.push_back(*group.site);
    }
    const Site shown = *finding.culprit;
    const std::vector<Site> lines = deciding_lines(*job.paths, shown, others);
    for (Group& group : finding.groups) {
        if (group.site && job.paths->same_route(group.site->path, shown.path) && group.site == shown)
            group.site = lines.front();
    }
    finding.culprit = lines.front();
    if (lines.size() > 1) finding.groups.push_back({own->ranks, {}, "or the condition is here", lines[1]});
}

void append(std::vector<Group>& groups, const Groups& more) {
    std::ranges::move(more.finish(), std::back_inserter(groups));
}

}  // namespace rollcall::wording
