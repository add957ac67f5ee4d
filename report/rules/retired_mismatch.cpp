// Scopes that were closed long ago survive only as a total for each set of ranks. The totals must be equal.
#include <algorithm>

#include "rules/rules.h"

namespace rollcall::rules {

Findings retired_mismatches(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    struct Totals {
        std::map<std::uint64_t, RankSet> ranks_by_total;
        const Process* witness = nullptr;
        const Retired* retired = nullptr;
        bool comparable = true;
    };
    std::map<std::uint64_t, Totals> by_members;
    for (const Process& process : job.processes) {
        for (const Retired& retired : process.is_rank ? std::span(process.retired) : std::span<const Retired>()) {
            Totals& totals = by_members[retired.members_key];
            totals.witness = &process;
            totals.retired = &retired;
            totals.comparable = totals.comparable && !retired.loose && process.stage == Stage::finalized &&
                                !process.scopes_torn && !process.untracked && !process.bridge_left &&
                                !process.retired_lost;
            // Ranks retire scopes at different times, so those still in the table count too.
            std::uint64_t total = retired.total;
            for (const ScopeView& scope : process.scopes()) {
                if (scope.members.key != retired.members_key) continue;
                total += scope.fold;
                const Scope* shared = job.scope(scope.id);
                const bool alike = shared == nullptr || shared->any().digest == scope.digest;
                totals.comparable = totals.comparable && alike && !scope.loose;
            }
            totals.ranks_by_total[total].add(process.rank);
        }
    }
    Findings findings;
    for (const auto& [key, totals] : by_members) {
        if (!totals.comparable || totals.ranks_by_total.size() < 2) continue;
        // Records can differ harmlessly, and none is left to look at.
        Finding& finding =
            findings.emplace_back(Finding{.kind = Kind::collective_mismatch, .severity = Severity::warning});
        finding.facts = facts::RetiredMismatch{totals.retired->scopes};
        Groups groups;
        std::size_t variant = 0;
        for (const auto& [total, ranks] : totals.ranks_by_total) {
            const Group like = row::retired(job, *totals.retired, ++variant);
            for (const auto span : ranks.spans()) {
                for (Rank rank = span.first; rank <= span.last; ++rank) groups.add(rank, like);
            }
        }
        finding.groups = groups.finish();
        finding.involved = groups.ranks();
    }
    return findings;
}

}  // namespace rollcall::rules
