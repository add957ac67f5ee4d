// A one-sided access lies within its target's window, meets a post there, and shares its bytes with no other.
#include <algorithm>

#include "model/window_bytes.h"
#include "rules/causes.h"
#include "wording/lapse_rows.h"

namespace rollcall::rules {
namespace {

// The access may have been refused, or have overwritten anything of the target's.
bool did_harm(const Overrun& overrun) {
    const auto broke = [](const Process& process) { return process.dead() && !process.finalized(); };
    // A read leaves no damage behind, so it did none if the origin has got past its epoch.
    const bool may_harm =
        info(overrun.reach->call).has(Arg::send_buffer) || calls_since(*overrun.origin, overrun.reach->serial) <= 1;
    return (may_harm && (broke(*overrun.origin) || broke(*overrun.target))) ||
           std::ranges::any_of(overrun.origin->incidents, [&](const Incident& incident) {
               return is_one_of(incident.kind, {IncidentKind::failed, IncidentKind::exception}) &&
                      incident.serial == overrun.reach->serial;
           });
}

}  // namespace

Findings accesses_outside_windows(const Evidence& evidence, const Symptoms& symptoms) {
    constexpr std::size_t most_lines = 4;
    const Job& job = evidence.job;
    std::map<PathId, std::vector<Overrun>> by_line;
    for (const Overrun& overrun : overruns(job)) {
        if (!symptoms.began_before(*overrun.origin, overrun.reach->serial) &&
            (by_line.size() < most_lines || by_line.contains(overrun.reach->path)))
            by_line[overrun.reach->path].push_back(overrun);
    }
    Findings findings;
    for (const auto& [path, all] : by_line) {
        Groups origins;
        Groups targets;
        for (const Overrun& overrun : all) {
            origins.add(overrun.origin->rank, row::overran(job, overrun));
            targets.add(overrun.target->rank, row::window_part(job, *overrun.part));
        }
        const Overrun& first = all.front();
        Finding finding{.kind = Kind::outside_window, .groups = origins.finish(), .culprit = job.site(path)};
        finding.facts = facts::OutsideWindow{first.origin->rank, first.target->rank, *first.reach,
                                             *first.part,        first.bytes.first,  first.bytes.end};
        append(finding.groups, targets);
        finding.involved = origins.ranks();
        // A job that was ended from outside has only dead ranks.
        if (job.ending == Ending::none && std::ranges::any_of(all, did_harm)) {
            finding.effect = Effect::derails;
            finding.involved = RankSet::first(job.size());
        }
        findings.push_back(finding);
    }
    return findings;
}

Findings window_conflicts(const Evidence& evidence, const Symptoms& symptoms) {
    const Job& job = evidence.job;
    Findings findings;
    for (const Conflict& conflict : conflicts(job)) {
        const auto& [one, other, target, bytes] = conflict;
        // Epochs are paired by count, which holds only while the ranks are in step.
        if (symptoms.began_before(*one.origin, one.access->serial) ||
            symptoms.began_before(*other.origin, other.access->serial))
            continue;
        Finding finding{.kind = Kind::conflicting_access, .severity = Severity::warning};
        finding.facts = facts::ConflictingAccess{one.origin->rank, other.origin->rank, target->rank, *one.access,
                                                 *other.access,    bytes.first,        bytes.end};
        Groups groups;
        for (const Conflict::Side& side : {one, other})
            groups.add(side.origin->rank, row::accessed(job, *side.access, target->rank));
        finding.groups = groups.finish();
        finding.culprit = job.site(other.access->path);
        finding.involved = groups.ranks();
        findings.push_back(finding);
    }
    return findings;
}

// With no post to wait for, MPI_Win_start usually hangs. It passes under MPI_MODE_NOCHECK, or with nothing to move.
Findings unmatched_starts(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Groups groups;
    RankSet targets;
    for (const Unread& unread : evidence.messages.all_unread()) {
        const Member* target = unread.scope->at(unread.receiver);
        if (unread.tag != format::complete_tag || target == nullptr || !target->ended() || unread.sent_by == nullptr ||
            !evidence.messages.all_counted(*unread.scope))
            continue;
        const auto has_posted_enough = [&](const Channel& channel) {
            return channel.scope == target->view->number && channel.peer == unread.sender->view->members.self &&
                   channel.tag == format::post_tag && channel.sent >= unread.sent_by->sent;
        };
        if (std::ranges::any_of(target->process->channels, has_posted_enough)) continue;
        targets.add(target->rank());
        groups.add(unread.sender->rank(), row::unmatched_start(job, *unread.sent_by, target->rank()));
    }
    if (groups.empty()) return {};
    Finding finding{Kind::wrong_epoch, Severity::error, facts::UnmatchedStart{groups.ranks(), targets},
                    groups.finish()};
    finding.culprit = finding.groups.front().site;
    finding.involved = groups.ranks();
    return {finding};
}

}  // namespace rollcall::rules
