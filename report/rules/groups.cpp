// Groups ranks, and describes where each stands.
#include "rules/groups.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "format/libraries.h"

namespace rollcall::rules {
namespace {

bool is_users(const Site& site) {
    if (!site.is_python()) return origin_of_module(site.module) == Origin::user;
    return !is_python_library(site.file) && site.file.find("/lib/python3") == std::string::npos;
}

void add_stack(const Job& job, const Process& process, Group& group) {
    for (const PathId frame : process.stack) {
        const std::optional<Site>& site = job.site(frame);
        if (!site) continue;
        if (site->function.starts_with("__libc_start")) break;
        group.stack.push_back(*site);
        if (!group.site && is_users(*site)) group.site = site;
    }
}

std::string need_in_words(const Job& job, const Need& need) {
    const std::string who = need.from->set.empty() ? "a rank without a log" : need.from->set.words();
    const std::string where = scope_name(job, *need.scope);
    const std::string on = need.scope->kind() == ScopeKind::world ? "" : " on " + where;
    switch (need.what) {
        case Need::What::collective:
            return fmt::format("for {} to {} {}{}", who, info(need.call).has('p') ? "start its" : "enter",
                               info(need.call).name, on);
        case Need::What::close:
            return fmt::format("for {} to close {}", who, where);
        case Need::What::receive:
            return fmt::format("for {} to receive its message with {}{}", who, tag_name(need.tag), on);
        case Need::What::lock:
            return fmt::format("for the lock on {} that {} {}",
                               need.peer == format::any_peer ? "every rank" : peer_name(need.scope, need.peer), who,
                               need.from->set.verb("holds", "hold"));
        default:
            if (need.tag == format::post_tag || need.tag == format::complete_tag) {
                return fmt::format("for {} to call {}{}", who,
                                   need.tag == format::post_tag ? "MPI_Win_post" : "MPI_Win_complete", on);
            }
            return fmt::format("for a message from {} with {}{}", peer_name(need.scope, need.peer), tag_name(need.tag),
                               on);
    }
}

}  // namespace

void Groups::add(Rank rank, const Group& like) {
    const std::string site = like.site ? like.site->file + like.site->words() : "";
    const auto [group, added] = groups_.try_emplace({like.call, like.state, site, like.detail}, like);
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

Group whereabouts(const Job& job, const Process& process) {
    Group group;
    if (!process.activities.empty()) {
        const Activity& activity = process.activities.front();
        group.call = call_name(activity.outermost());
        group.detail = call_chain(activity);
        group.site = job.site(activity.outermost().path);
        group.state = activity.polling ? "polling" : "inside";
    } else if (process.stage == Stage::finalized) {
        group = {.call = "MPI_Finalize",
                 .detail = "after MPI_Finalize",
                 .site = job.site(process.finalize_path),
                 .state = "finished"};
    } else if (process.exited) {
        group = {.detail = fmt::format("with status {}", process.exit_status),
                 .site = job.site(process.exit_path),
                 .state = "exited"};
    } else {
        add_stack(job, process, group);
        const bool quiet = process.quiet_ms() > std::min(settled_ms - 1, job.timeout_ms() / 2);
        group.state = quiet || process.dead() ? "outside" : "running";
        group.detail = quiet || process.dead() ? "any recorded call" : "and making calls";
        if (quiet && !process.observed.doing.empty()) group.detail.append(", ").append(process.observed.doing);
    }
    if (group.call == "MPI_Finalize" && process.at_shutdown) group.detail += ", as Python shuts down";
    if (process.stopped()) group.detail += ", stopped by a signal";
    const int signal = process.observed.signal;
    if (process.dead() && !process.exited && process.stage != Stage::finalized) {
        group.detail = group.state + " " + group.detail;
        group.state = signal == Observation::no_signal ? "exited" : "killed";
    }
    return group;
}

Group waiting_for(const Evidence& evidence, const Process& process) {
    Group group = whereabouts(evidence.job, process);
    std::vector<std::string> needs;
    for (const Wait& wait : process.is_rank ? evidence.waits.of(process.rank) : std::span<const Wait>()) {
        for (const Need& need : wait.needs) {
            if (need.strength == Need::Strength::met || needs.size() > 2) continue;
            std::string text = need_in_words(evidence.job, need);
            if (std::ranges::find(needs, text) == needs.end()) needs.push_back(text);
        }
    }
    if (!needs.empty()) {
        group.detail = (group.state == "polling" ? "polls " : "waits ") + needs[0] +
                       (needs.size() > 1 ? ", and " + needs[1] : "") + (needs.size() > 2 ? ", and more" : "");
    } else if (group.call.empty()) {
        group.detail = group.state + " " + group.detail;
    } else if (group.call == "MPI_Finalize") {
        group.detail = process.at_shutdown ? "its script has ended, by its last line, sys.exit or an uncaught exception"
                                           : "will make no more calls";
    } else if (group.detail == group.call) {
        group.detail.clear();
    }
    return group;
}

}  // namespace rollcall::rules
