// Splits the ranks by each group of the report in turn, cause first.
#include "render/cohorts.h"

#include <algorithm>

namespace rollcall::render {
namespace {

using namespace model;

class Partition {
  public:
    Partition(Rank ranks, std::size_t most) : part_of(ranks), sizes{ranks}, most_(most) {}

    void split_by(const RankSet& set) {
        if (sizes.size() >= most_) return;
        std::vector<std::vector<Rank>> inside(sizes.size());
        for (const RankSet::Span span : set.spans()) {
            for (Rank rank = std::max(span.first, 0); rank <= span.last && rank < std::ssize(part_of); ++rank)
                inside[part_of[rank]].push_back(rank);
        }
        for (std::size_t part = 0; part < inside.size() && sizes.size() < most_; ++part) {
            const auto count = static_cast<Rank>(inside[part].size());
            if (count == 0 || count == sizes[part]) continue;
            for (const Rank rank : inside[part]) part_of[rank] = sizes.size();
            sizes[part] -= count;
            sizes.push_back(count);
        }
    }

    std::vector<std::size_t> part_of;
    std::vector<Rank> sizes;

  private:
    std::size_t most_;
};

}  // namespace

std::string Cohort::title() const {
    return ranks.words() + (speaker != nullptr && ranks.size() > 1 ? ", as rank " + std::to_string(speaker->rank) : "");
}

std::vector<Cohort> cohorts(const Job& job, const Report& report, std::size_t most) {
    Partition partition(job.size(), most);
    for (const Finding& finding : report.findings) {
        if (finding.job != job.key()) continue;
        for (const Group& group : finding.groups) partition.split_by(group.ranks);
    }
    if (report.roll.empty() || report.roll.front().job == job.key()) {
        for (const Group& group : report.whereabouts) partition.split_by(group.ranks);
        for (const ScopeRoll& scope : report.roll) {
            for (const RollGroup& group : scope.groups) partition.split_by(group.ranks);
        }
    }
    std::vector<Cohort> all(partition.sizes.size());
    for (Rank rank = 0; rank < job.size(); ++rank) {
        Cohort& cohort = all[partition.part_of[rank]];
        cohort.ranks.add(rank);
        if (cohort.speaker == nullptr) cohort.speaker = job.rank(rank);
    }
    std::ranges::sort(all, {}, [](const Cohort& cohort) { return cohort.ranks.front(); });
    return all;
}

const Job& job_in_question(const Run& run, const Report& report) {
    const std::uint64_t key = !report.findings.empty() ? report.findings.front().job
                              : !report.roll.empty()   ? report.roll.front().job
                                                       : 0;
    const auto job = std::ranges::find(run.jobs, key, &Job::key);
    return job != run.jobs.end() ? *job : run.jobs.front();
}

}  // namespace rollcall::render
