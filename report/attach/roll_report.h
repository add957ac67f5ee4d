// Puts a roll call from stacks into words, as a report that every format can show.
#pragma once

#include "attach/roll.h"

namespace rollcall::attach {

// What the search for the ranks has to add.
struct Search {
    std::vector<std::string> hosts;       // that were looked at
    std::string trouble;                  // why others were not, in whole sentences
    std::vector<std::string> other_jobs;  // each as the command that would show it
    bool has_logs = false;
};

model::Report report_of(const Roll& roll, const Search& search);

}  // namespace rollcall::attach
