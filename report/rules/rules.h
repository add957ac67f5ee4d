// Every rule: a function from what is known of a job to findings. Their order is in order.cpp.
#pragma once

#include "rules/order.h"

namespace rollcall::rules {

Rule wrong_launcher;
Rule exhausted_communicators;
Rule file_locks;
Rule hdf5_refusals;
Rule python_exits;
Rule failed_calls;
Rule departures;
Rule leftovers_behind_stall;
Rule mismatches;
Rule deadlocks;
Rule mismatches_inside_hdf5;
Rule deadlocks_inside_hdf5;
Rule stalls;
Rule retired_mismatches;
Rule hdf5_shutdown;
Rule leftovers;
Rule forked_handles;
Rule missing_evidence;
Rule slow_calls;
Rule leaks;
Rule damaged_histories;
Rule unsafe_sends;

// Whose MPI calls: the program's, or those that HDF5 makes for it.
enum class Caller : std::uint8_t { program, hdf5 };
inline Caller caller_on(const Scope& scope) { return scope.by_hdf5() ? Caller::hdf5 : Caller::program; }

Findings size_mismatches(const Job& job, Caller caller);

void add_roll_call(const Evidence& evidence, Report& report);

}  // namespace rollcall::rules
