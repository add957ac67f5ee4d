// Some ranks' calls in words, in rows that put the ranks' sides of each collective beside each other.
#pragma once

#include "render/cohorts.h"

namespace rollcall::render {

struct CallLine {
    std::string call;  // empty where calls were not kept; `details` then says how many
    std::string details;
    std::string site;
    model::Serial serial = 0;  // the process's count of calls; 0 if not known
    std::uint8_t depth = 0;
    bool collective = false;
    bool inside = false;  // it has not returned
    bool failed = false;

    [[nodiscard]] std::string_view state() const { return inside ? "has not returned" : failed ? "failed" : ""; }
};

// One call of the program's, then those that were made inside it. Empty if the rank has none in this row.
using Cell = std::vector<CallLine>;

struct TranscriptRow {
    std::vector<Cell> cells;  // empty if the row is only a remark
    std::string remark = {};
    bool first_difference = false;
};

struct Transcript {
    // A column for each cohort.
    Transcript(const model::Job& job, const std::vector<Cohort>& cohorts);

    // Replaces the repeats of a loop by a remark.
    void fold_loops();
    // Keeps this many rows on each side of the first difference, and at the end.
    void cut(std::size_t around);
    [[nodiscard]] bool differs() const;

    std::string folder;            // that holds every file, and is left off their paths
    bool difference_lost = false;  // the ranks differ, at a call that was not kept
    std::vector<TranscriptRow> rows;
};

}  // namespace rollcall::render
