// Decides which finding is a cause and which a consequence. The order itself is the table in order.cpp.
#pragma once

#include <vector>

#include "model/misfits.h"
#include "model/report.h"
#include "model/waits.h"

namespace rollcall::rules {

using namespace model;
using Findings = std::vector<Finding>;

struct Evidence {
    explicit Evidence(const Job& of)
        : job(of), messages(of), waits(of, messages), type_misfits(find_type_misfits(of, messages)) {}

    const Job& job;
    Messages messages;
    Waits waits;
    std::vector<Misfit> type_misfits;
};

// The part that a rule's findings play.
enum class Role : std::uint8_t {
    cause,         // an event that took some ranks off the common path, unless a symptom began before it
    symptom,       // the ranks parted ways, or wait
    hdf5_symptom,  // the same among HDF5's own MPI calls, which any error of the program's can bring about
    standalone,    // a hazard, context, or a fault of the job as a whole
};

class Symptoms;
using Rule = Findings(const Evidence& evidence, const Symptoms& symptoms);

struct Symptom {
    Finding finding;
    Role role;
    Rule* rule;
};

// What a rule may ask about the symptoms, to leave out events that only follow from them or that did no harm.
class Symptoms {
  public:
    explicit Symptoms(const Job& job) : job_(job) {}

    // The first one that involves the rank.
    [[nodiscard]] const Finding* involving(Rank rank) const;
    // Whether the ranks had already parted ways when the process made that call.
    [[nodiscard]] bool began_before(const Process& process, Serial serial) const;
    // The same, or they parted in that very call.
    [[nodiscard]] bool began_by(const Process& process, Serial serial) const;
    // Whether the process completed a collective after that call, and before it took part in the finding.
    [[nodiscard]] bool was_in_step_after(const Process& process, Serial serial, const Finding& finding) const;
    // Whether the process has taken part in a mismatch inside HDF5.
    [[nodiscard]] bool reached_hdf5_of(const Process& process) const;
    // These ranks, and those that share a symptom with them.
    [[nodiscard]] RankSet around(const RankSet& ranks) const;

    std::vector<Symptom> all;  // in the order of causes

  private:
    const Job& job_;
};

struct Diagnosis {
    Findings findings;  // those to report, the cause first
    Findings all;       // with those that others explain
};

Diagnosis diagnose(const Evidence& evidence);

}  // namespace rollcall::rules
