// Describes where a rank stands, and what it waits for.
#include "wording/whereabouts.h"

#include <algorithm>

#include "model/words.h"

namespace rollcall::wording::row {

using namespace model;

namespace {

void add_stack(const Job& job, const Process& process, Group& group) {
    for (const PathId place : process.stack) {
        const std::vector<Site>& frames = job.paths->frames(place);
        group.stack.insert(group.stack.end(), frames.rbegin(), frames.rend());
    }
    group.site = site_among({group.stack.rbegin(), group.stack.rend()});
}

std::string need_in_words(const Job& job, const Need& need) {
    const std::string who = need.from->set.empty() ? "a rank without a log" : need.from->set.words();
    const std::string where = scope_name(job, *need.scope);
    const std::string on = need.scope->kind() == ScopeKind::world ? "" : " on " + where;
    switch (need.what) {
        case Need::What::collective:
            return fmt::format("for {} to {} {}{}", who,
                               info(need.call).has(Arg::new_persistent_request) ? "start its" : "enter",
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

// The call that the program is in, or MPI_Finalize once that has returned.
Call call_of(const Process& process) {
    if (!process.activities.empty()) return process.activities.front().outermost().programs_call();
    return process.finalized() ? Call::Finalize : Call::none;
}

}  // namespace

Group whereabouts(const Job& job, const Process& process) {
    Group group;
    if (!process.activities.empty()) {
        const Activity& activity = process.activities.front();
        group.call = call_name(activity.outermost());
        group.detail = call_chain(activity);
        group.site = job.site(activity.outermost().path);
        group.state = activity.polling ? Standing::polling : Standing::inside;
    } else if (process.stage == Stage::finalized) {
        group = {.call = "MPI_Finalize",
                 .detail = "after MPI_Finalize",
                 .site = job.site(process.finalize_path),
                 .state = Standing::finished};
    } else if (process.exited) {
        group = {.detail = fmt::format("with status {}", process.exit_status),
                 .site = job.site(process.exit_path),
                 .state = Standing::exited};
    } else {
        add_stack(job, process, group);
        const bool quiet = process.quiet_ms() > std::min(settled_ms - 1, job.timeout_ms() / 2);
        group.state = quiet || process.dead() ? Standing::outside : Standing::running;
        group.detail = quiet || process.dead() ? "any recorded call" : "and making calls";
        if (quiet && !process.observed.doing.empty()) group.detail.append(", ").append(process.observed.doing);
    }
    if (call_of(process) == Call::Finalize && process.at_shutdown) group.detail += ", as Python shuts down";
    if (process.stopped()) group.detail += ", stopped by a signal";
    const int signal = process.observed.signal;
    if (process.dead() && !process.exited && process.stage != Stage::finalized) {
        group.detail = fmt::format("{} {}", name(group.state), group.detail);
        group.state = signal == Observation::no_signal ? Standing::exited : Standing::killed;
    }
    return group;
}

Group waiting(const Job& job, const Waits& waits, const Process& process) {
    Group group = whereabouts(job, process);
    std::vector<std::string> needs;
    for (const Wait& wait : process.is_rank ? waits.of(process.rank) : std::span<const Wait>()) {
        for (const Need& need : wait.needs) {
            if (need.strength == Need::Strength::met || needs.size() > 2) continue;
            const bool in_netcdf = is_netcdf(wait.activity->outermost().call) && !need.from->set.empty();
            std::string text = in_netcdf ? "for " + need.from->set.words() + " to join it" : need_in_words(job, need);
            if (std::ranges::find(needs, text) == needs.end()) needs.push_back(text);
        }
    }
    if (!needs.empty()) {
        group.detail = (group.state == Standing::polling ? "polls " : "waits ") + needs[0] +
                       (needs.size() > 1 ? ", and " + needs[1] : "") + (needs.size() > 2 ? ", and more" : "");
    } else if (call_of(process) == Call::none) {
        group.detail = fmt::format("{} {}", name(group.state), group.detail);
    } else if (call_of(process) == Call::Finalize) {
        group.detail = process.at_shutdown ? "its script has ended, by its last line, sys.exit or an uncaught exception"
                                           : "will make no more calls";
    } else if (group.detail == group.call) {
        group.detail.clear();
    }
    return group;
}

}  // namespace rollcall::wording::row
