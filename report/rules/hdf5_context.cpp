// Looks a few calls ahead in the sequence, or at what the ring holds outside it.
#include "rules/hdf5_context.h"

#include <algorithm>
#include <ranges>

#include "model/sequence.h"
#include "rules/advice.h"
#include "rules/groups.h"

namespace rollcall::rules {
namespace {

// Since the rank's last collective before `position`, and at the line where the others made theirs.
const Entry* independent_instead(const Job& job, const Member& member, std::uint64_t position, const Entry& collective,
                                 const std::optional<Site>& site) {
    for (const Entry& entry : member.process->history().ring | std::views::reverse) {
        if (entry.scope != member.view->number) continue;
        if (entry.position != 0 && entry.position < position) break;
        if (entry.position == 0 && entry.call == collective.call && entry.text == collective.text &&
            job.site(entry.path) == site) {
            return &entry;
        }
    }
    return nullptr;
}

}  // namespace

Entry with_later_path(Entry entry, const Member& member, std::uint64_t position) {
    constexpr std::uint64_t most_between = 3;
    if (info(entry.call).shape != Shape::h5_create || entry.text.starts_with('/')) return entry;
    const Sequence sequence(member);
    for (std::uint64_t next = position + 1; next <= std::min(position + 1 + most_between, member.count()); ++next) {
        const Step step = sequence.at(next);
        if (!step.exact || step->call == entry.call) break;
        // A link to an object that has a path also says where it is from.
        const std::string& path = step.entry->text;
        if (step->call != Call::H5Lcreate_hard || path.find(format::field_separator) != std::string::npos) continue;
        entry.text.replace(0, entry.text.find_first_of(std::string{'@', format::field_separator}), path);
        break;
    }
    return entry;
}

void note_independent_transfers(const Job& job, const Scope& scope, std::uint64_t position, const Entry& collective,
                                Finding& finding) {
    if (finding.kind != Kind::missing_collective || !collective.collective_mode || !finding.culprit) {
        return;
    }
    RankSet independent;
    for (Group& group : finding.groups) {
        const auto member = std::ranges::find(scope.members, group.ranks.front(), &Member::rank);
        if (group.site == finding.culprit || member == scope.members.end() ||
            independent_instead(job, *member, position, collective, finding.culprit) == nullptr) {
            continue;
        }
        group = {group.ranks, call_name(collective), collective.text + ", independent", finding.culprit};
        independent.add(group.ranks);
    }
    if (independent.empty()) return;
    finding.kind = Kind::argument_mismatch;
    finding.summary = fmt::format("{} called {} on {} in {} in independent mode, and the others in collective mode",
                                  independent.words(), call_name(collective), collective.text, scope_name(job, scope));
    finding.advice = "Give every rank the same transfer mode. A rank without data takes part with an empty selection.";
}

void note_skipped_call(const Job& job, const Scope& inner, std::uint64_t position, Finding& finding) {
    for (const Member& member : inner.members) {
        const Process& process = *member.process;
        if (process.activities.empty()) continue;
        const Entry& call = process.activities.front().calls.front();
        const Entry& made = process.activities.front().innermost();
        const Scope* file = call.position != 0 ? job.scope(process, call.scope) : nullptr;
        if (file == nullptr || file->kind() != ScopeKind::hdf5_file || made.scope != member.view->number ||
            made.position != position) {
            continue;
        }
        RankSet callers;
        RankSet others;
        for (const Member& side : file->members) (side.count() >= call.position ? callers : others).add(side.rank());
        if (others.empty()) continue;
        finding.kind = Kind::missing_collective;
        finding.culprit = job.site(call.path);
        finding.summary = fmt::format("{} called {} on {} in {}, and {} did not", callers.words(), call_name(call),
                                      subject(call), scope_name(job, *file), others.words());
        finding.advice = advice_for_lone_call(call, finding.culprit && finding.culprit->is_python());
        return;
    }
}

void note_library_collective(const Job& job, const Process& process, const Need& need, Finding& finding) {
    if (need.what != Need::What::collective || need.scope == nullptr || need.scope->by_hdf5()) return;
    const ScopeView* own = process.scope(process.activities.front().innermost().scope);
    if (own == nullptr || own->kind != ScopeKind::communicator || own->created_at == PathId::unknown) return;
    const auto file = std::ranges::find_if(process.scopes(), [&](const ScopeView& scope) {
        return scope.kind == ScopeKind::hdf5_file && !scope.closed &&
               job.site(scope.created_at) == job.site(own->created_at);
    });
    if (file == process.scopes().end()) return;
    finding.culprit = job.site(need.path);
    finding.advice = fmt::format(
        "The library that opened {} makes this call collective, as netCDF-4 does for a variable with collective access "
        "or "
        "an unlimited dimension. Make it on every rank, with a count of zero where a rank has no data.",
        scope_name(job, *file));
}

}  // namespace rollcall::rules
