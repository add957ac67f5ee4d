// What a rank's neighbouring HDF5 calls say about the one at which the ranks part.
#pragma once

#include "model/job.h"
#include "model/report.h"
#include "model/waits.h"

namespace rollcall::rules {

// Names an object that is created without a path and linked soon after, as h5py does for `group[name] = data`.
model::Entry with_later_path(model::Entry entry, const model::Member& member, std::uint64_t position);

// Rewords the finding if the ranks that seem to have skipped a collective read or write made it in independent mode.
void note_independent_transfers(const model::Job& job, const model::Scope& scope, std::uint64_t position,
                                const model::Entry& collective, model::Finding& finding);

// Rewords a mismatch in HDF5's own MPI calls, if some ranks are inside a collective HDF5 call that the others have
// not made. The others need not be at another call of the same sequence: they may be reading metadata.
void note_skipped_call(const model::Job& job, const model::Scope& inner, std::uint64_t position,
                       model::Finding& finding);

// Blames this wait for a deadlock, if it is on a communicator that a library made as it opened a parallel file.
// netCDF-4 has the ranks agree there before it calls HDF5.
void note_library_collective(const model::Job& job, const model::Process& process, const model::Need& need,
                             model::Finding& finding);

}  // namespace rollcall::rules
