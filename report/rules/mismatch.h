// The steps from the witnesses of a divergence to a finding. sequence_mismatch.cpp takes them in turn.
#pragma once

#include "rules/witnesses.h"

namespace rollcall::rules {

// A finding in the making.
struct Mismatch {
    Kind kind;
    facts::Mismatch::How how;
    const Entry* blamed = nullptr;  // the call that is likeliest to be wrong
    Effect effect = Effect::derails;
};

// call_mismatch.cpp
Mismatch skipped_call(const Witnesses& witnesses);
Mismatch reordered_calls(const Witnesses& witnesses);
Mismatch other_calls(const Witnesses& witnesses);
Mismatch lost_difference(const Witnesses& witnesses);

// argument_mismatch.cpp
Mismatch other_arguments(const Witnesses& witnesses);

// hdf5_mismatch.cpp: replaces the mismatch, and its rows, where the ranks' other HDF5 calls explain it better.
void refine_for_hdf5(const Witnesses& witnesses, Mismatch& mismatch, std::vector<Group>& groups);

}  // namespace rollcall::rules
