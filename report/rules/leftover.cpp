// Locks, windows, files, requests and messages are all finished with by MPI_Finalize.
#include <algorithm>

#include "model/owners.h"
#include "rules/waiting.h"

namespace rollcall::rules {
namespace {

// Empty unless the call came from inside a library's own file. A header's wrapper hands its request to the user.
std::string library_that_made(const Job& job, const Handle& request) {
    const std::vector<Site>& frames = job.paths->frames(request.path);
    if (frames.empty() || frames.back().is_python()) return {};
    const Site& maker = frames.back();
    return maker.installed || is_known_library(maker.module) ? std::string(base_name(maker.module)) : "";
}

struct Leftovers {
    Groups locks;
    Groups transfers;
    Groups windows;
    Groups files;
    Groups netcdf_files;
    Groups requests;
    std::map<std::string, Groups> requests_by_library;

    void add_transfer(const Job& job, const Process& process, const ScopeView& window) {
        Entry last{.call = window.created_by, .path = window.created_at};
        for (const Entry& entry : process.history().ring) {
            if (entry.scope == window.number && info(entry.call).shape == Shape::local) last = entry;
        }
        transfers.add(process.rank, row::on_window(job, last.programs_call(), &window, last.path));
    }

    void add(const Job& job, const Process& process) {
        bool locked = false;
        for (const Handle& handle : process.handles) {
            const Scope* scope = job.scope(process, handle.scope);
            if (handle.kind == HandleKind::lock || handle.kind == HandleKind::epoch) {
                locked = true;
                locks.add(process.rank, row::on_window(job, handle.call, process.scope(handle.scope), handle.path));
            } else if (handle.kind == HandleKind::request && handle.active && !handle.cancelled &&
                       !handle.seen_complete && (scope == nullptr || !scope->by_hdf5())) {
                const std::string library = library_that_made(job, handle);
                (library.empty() ? requests : requests_by_library[library])
                    .add(process.rank, row::pending_request(job, scope, handle));
            }
        }
        for (const ScopeView& scope : process.scopes()) {
            if (scope.transferring && !locked) add_transfer(job, process, scope);
            if (scope.closed || scope.by_hdf5) continue;
            if (scope.kind == ScopeKind::window && !locked) windows.add(process.rank, row::never_freed(job, scope));
            if (scope.kind == ScopeKind::file) files.add(process.rank, row::never_closed(job, scope));
            if (scope.kind == ScopeKind::netcdf_file) netcdf_files.add(process.rank, row::never_closed(job, scope));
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
    const auto warn = [&](Kind kind, facts::Leftover what, const Groups& groups) {
        if (groups.empty()) return;
        std::vector<Group> listed = groups.finish();
        findings.push_back({kind, Severity::warning, what, listed, listed.front().site});
        findings.back().involved = groups.ranks();
    };
    warn(Kind::lock_not_released, facts::Leftover::epoch, left.locks);
    warn(Kind::lock_not_released, facts::Leftover::transfer, left.transfers);
    warn(Kind::window_not_freed, facts::Leftover::window, left.windows);
    warn(Kind::file_open_at_finalize, facts::Leftover::file, left.files);
    warn(Kind::file_open_at_finalize, facts::Leftover::netcdf_file, left.netcdf_files);
    warn(Kind::request_not_completed, facts::Leftover::request, left.requests);
    if (finalized.size() == job.size() && left.requests.empty() && left.requests_by_library.empty())
        warn(Kind::unread_message, facts::Leftover::message, loose_ends(evidence, finalized));
    for (const auto& [library, groups] : left.requests_by_library) {
        findings.push_back(
            {Kind::request_not_completed, Severity::note, facts::LibraryRequest{library}, groups.finish()});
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
