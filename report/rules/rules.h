// Every rule: a function from what is known of a job to findings.
#pragma once

#include <vector>

#include "model/report.h"
#include "model/waits.h"

namespace rollcall::rules {

using namespace model;
using Findings = std::vector<Finding>;

struct Evidence {
    explicit Evidence(const Job& of) : job(of), messages(of), waits(of, messages) {}

    const Job& job;
    Messages messages;
    Waits waits;
};

// What is wrong with the job as a whole. Nothing else can be judged if this is.
Findings wrong_launcher(const Evidence& evidence);

// Symptoms: the ranks parted ways, or wait.
Findings sequence_mismatches(const Evidence& evidence);
Findings size_mismatches(const Evidence& evidence);
Findings retired_mismatches(const Evidence& evidence);
Findings deadlocks(const Evidence& evidence);
Findings stalls(const Evidence& evidence);

// Causes: why a rank left the others. Each is given the symptoms, to see what came first.
Findings file_locks(const Evidence& evidence, const Findings& symptoms);
Findings hdf5_refusals(const Evidence& evidence, const Findings& symptoms);
Findings python_exits(const Evidence& evidence, const Findings& symptoms);
Findings failed_calls(const Evidence& evidence, const Findings& symptoms);
Findings departures(const Evidence& evidence, const Findings& symptoms);

// Hazards and context.
Findings leaks(const Evidence& evidence);
Findings hdf5_shutdown(const Evidence& evidence);
Findings leftovers(const Evidence& evidence);
Findings unsafe_sends(const Evidence& evidence);
Findings forked_handles(const Evidence& evidence);
Findings missing_evidence(const Evidence& evidence);
Findings slow_calls(const Evidence& evidence);

void add_roll_call(const Evidence& evidence, Report& report);

}  // namespace rollcall::rules
