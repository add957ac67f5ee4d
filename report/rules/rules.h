// Every rule: a function from what is known of a job to findings. Their order is in order.cpp.
#pragma once

#include "rules/order.h"
#include "wording/rows.h"

namespace rollcall::rules {

using wording::Groups;
namespace row = wording::row;

Rule wrong_launcher;
Rule exhausted_communicators;
Rule file_locks;
Rule fatal_netcdf_refusals;
Rule ignored_netcdf_refusals;
Rule filtered_writes;
Rule objects_left_open;
Rule python_exits;
Rule failed_calls;
Rule departures;
Rule survived_deaths;
Rule leftovers_behind_stall;
Rule mismatches;
Rule bypassed_exchanges;
Rule deadlocks;
Rule mismatches_inside_hdf5;
Rule deadlocks_inside_hdf5;
Rule stalls;
Rule aftermath;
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

// Calls `visit(process, incident)` for each incident of a kind.
template <class Visit>
void each_incident(const Job& job, IncidentKind kind, Visit visit) {
    for (const Process& process : job.processes) {
        for (const Incident& incident : process.incidents) {
            if (incident.kind == kind) visit(process, incident);
        }
    }
}

// Facts outlive the job, so they hold a copy. Nothing if the log has lost the scope.
inline std::optional<ScopeView> copy_of(const ScopeView* scope) {
    return scope != nullptr ? std::optional(*scope) : std::nullopt;
}

void add_roll_call(const Evidence& evidence, Report& report);

}  // namespace rollcall::rules
