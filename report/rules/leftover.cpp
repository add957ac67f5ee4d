// Locks, windows, files, requests and messages are all finished with by MPI_Finalize.
#include <algorithm>

#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

struct Leftovers {
    Groups locks;
    Groups transfers;
    Groups windows;
    Groups files;
    Groups requests;

    void add_transfer(const Job& job, const Process& process, const ScopeView& window) {
        Entry last{.call = window.created_by, .path = window.created_at};
        for (const Entry& entry : process.history().ring) {
            if (entry.scope == window.number && info(entry.call).shape == Shape::local) last = entry;
        }
        transfers.add(process.rank, call_name(last), "on " + scope_name(job, window), job.site(last.path));
    }

    void add(const Job& job, const Process& process) {
        bool locked = false;
        for (const Handle& handle : process.handles) {
            const std::string call(info(handle.call).name);
            const Scope* scope = job.scope(process, handle.scope);
            if (handle.kind == HandleKind::lock || handle.kind == HandleKind::epoch) {
                locked = true;
                locks.add(process.rank, call, "on " + scope_name(job, process, handle.scope), job.site(handle.path));
            } else if (handle.kind == HandleKind::request && handle.active && !handle.cancelled &&
                       !handle.seen_complete && (scope == nullptr || !scope->by_hdf5())) {
                const std::string peer = handle.destination >= 0 ? "to " + peer_name(scope, handle.destination)
                                         : handle.source != format::no_peer ? "from " + peer_name(scope, handle.source)
                                                                            : "";
                requests.add(process.rank, call, peer, job.site(handle.path));
            }
        }
        for (const ScopeView& scope : process.scopes()) {
            if (scope.transferring && !locked) add_transfer(job, process, scope);
            if (scope.closed || scope.by_hdf5) continue;
            const std::string call(info(scope.created_by).name);
            if (scope.kind == ScopeKind::window && !locked)
                windows.add(process.rank, call, "never freed", job.site(scope.created_at));
            if (scope.kind == ScopeKind::file)
                files.add(process.rank, call, scope_name(job, scope) + ", never closed", job.site(scope.created_at));
        }
    }
};

}  // namespace

Findings leftovers(const Evidence& evidence, const Symptoms&) {
    const Job& job = evidence.job;
    Leftovers left;
    RankSet finalized;
    for (const Process& process : job.processes) {
        if (!process.is_rank || !process.committed_to_finalize() || !process.done_with_mpi()) continue;
        finalized.add(process.rank);
        left.add(job, process);
    }
    Findings findings;
    const auto warn = [&](Kind kind, const Groups& groups, const char* summary, const char* advice) {
        if (groups.empty()) return;
        std::vector<Group> listed = groups.finish();
        findings.push_back({kind, Severity::warning, summary, advice, listed, listed.front().site});
        findings.back().involved = groups.ranks();
    };
    warn(Kind::lock_not_released, left.locks, "a window was still locked, or in an access epoch, at MPI_Finalize",
         "End each epoch (MPI_Win_unlock, MPI_Win_complete or MPI_Win_wait), then free the window with MPI_Win_free. "
         "Some MPIs abort or hang over this, and the epoch's writes may never arrive.");
    warn(Kind::lock_not_released, left.transfers, "a one-sided transfer was never completed",
         "Close its epoch with MPI_Win_fence, on every rank, before the window is freed. Until then the data may not "
         "have moved.");
    warn(Kind::window_not_freed, left.windows, "a window was still alive at MPI_Finalize",
         "Open MPI lets this pass, and MPICH aborts inside MPI_Finalize. Call MPI_Win_free (in mpi4py, window.Free()) "
         "on every rank first.");
    warn(Kind::file_open_at_finalize, left.files, "an MPI file was still open at MPI_Finalize",
         "Call MPI_File_close on every rank first. What was written may not have reached the disk.");
    warn(Kind::request_not_completed, left.requests, "a request was never completed before MPI_Finalize",
         "Complete each request with MPI_Wait or MPI_Test, or cancel it and then wait. Storing a new request over an "
         "old one loses the old.");
    if (finalized.size() == job.size() && left.requests.empty()) {
        warn(Kind::unread_message, loose_ends(evidence, finalized), "a message was never received",
             "It passed because it was small enough for MPI to buffer; a larger one would hang. Receive it, or do not "
             "send it.");
    }
    return findings;
}

// A rank that finalized inside an epoch no longer answers the others' one-sided calls.
Findings leftovers_behind_stall(const Evidence& evidence, const Symptoms& symptoms) {
    if (symptoms.all.size() != 1 || symptoms.all.front().finding.kind != Kind::stall) return {};
    Findings left = leftovers(evidence, symptoms);
    return !left.empty() && left.front().kind == Kind::lock_not_released ? left : Findings();
}

}  // namespace rollcall::rules
