// Sorts a job's ranks into the few groups that a report tells apart, so that one log can stand for each.
#pragma once

#include "model/job.h"
#include "model/report.h"

namespace rollcall::render {

struct Cohort {
    model::RankSet ranks;
    const model::Process* speaker;  // null if these ranks have no log

    // "rank 3", or "ranks 1-7, as rank 1"
    [[nodiscard]] std::string title() const;
};

// In rank order, and at most `most`: the lesser distinctions are dropped first.
std::vector<Cohort> cohorts(const model::Job& job, const model::Report& report, std::size_t most);

// The job that the first finding, or else the roll call, is about. The run must have one.
const model::Job& job_in_question(const model::Run& run, const model::Report& report);

}  // namespace rollcall::render
