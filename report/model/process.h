// What one process's log says.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "format/times.h"
#include "format/unseen.h"
#include "model/call_kinds.h"
#include "model/entry.h"
#include "model/file_use.h"
#include "model/mistakes.h"
#include "model/one_sided.h"
#include "model/rank_set.h"
#include "model/tables.h"

namespace rollcall::model {

// A call this old counts as stuck for a proof. A younger one may only be in the middle of its work.
inline constexpr std::uint64_t settled_ms = 1000;

// A thread that is inside a call, or keeps polling.
struct Activity {
    std::vector<Entry> calls;           // outermost first; never empty
    std::vector<Handle> awaited;        // the requests or epochs that the innermost call waits for
    std::int32_t unknown_requests = 0;  // how many more it waits for, of which the log knows nothing
    std::uint16_t thread = 0;
    bool polling = false;
    bool blocked_in_kernel = false;
    std::uint64_t stalled_ms = 0;
    std::string doing;  // as the kernel sees it, in the watchdog's words

    [[nodiscard]] const Entry& innermost() const { return calls.back(); }
    [[nodiscard]] const Entry& outermost() const { return calls.front(); }
    // MPI also blocks now and then while it waits for other ranks, so only a call on a file can be waiting for storage.
    [[nodiscard]] bool waits_for_storage() const;
    // It is in HDF5's own code or in independent MPI-IO, or waits for storage.
    [[nodiscard]] bool works_on_file() const;
};

// What the watchdog has seen of the process from outside.
struct Observation {
    static constexpr int no_signal = -1;  // it exited

    bool stopped = false;
    bool dead = false;
    bool died_alone = false;         // other processes of the job on this host were not yet dying
    bool others_dormant = false;     // no thread outside a recorded call can act by itself
    bool blocked_in_kernel = false;  // outside any recorded call
    int signal = 0;                  // that ended it; 0 if that is not known
    std::uint32_t death_order = 0;   // on this host; deaths noticed together share a number
    std::uint64_t quiet_ms = 0;      // since it last entered or left a call
    std::uint64_t timeout_ms = 0;
    std::string doing;  // outside any recorded call, in the watchdog's words

    // The longest call that outlasted the timeout and then returned.
    std::uint64_t cleared_ms = 0;
    Call cleared_call = Call::none;
    PathId cleared_path = PathId::unknown;
};

using format::Occupation;

// The time of one occupation at one line, as the watchdog has sampled it.
struct TimeSpent {
    Occupation occupation = Occupation::working;
    Call call = Call::none;
    PathId path = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;  // if it was always the same
    std::int32_t peer = format::no_peer;                    // likewise
    std::uint64_t samples = 0;
    std::uint64_t microseconds = 0;
};

struct Process {
    std::uint64_t job_key = 0;
    std::string host;
    std::string program;
    std::int32_t pid = 0;
    std::uint64_t pid_namespace = 0;

    // What the launcher and MPI each take it for. A rank is -1, and a size 0, where they do not say.
    Rank launcher_rank = -1;
    Rank launcher_size = 0;
    Rank mpi_rank = -1;
    Rank mpi_size = 0;
    // What the job makes of that.
    Rank rank = 0;  // its own, or that of the rank that started it
    bool is_rank = false;

    bool forked = false;
    bool plain_task = false;      // started by srun with no MPI plugin
    bool handles_errors = false;  // it has made an error handler
    bool sees_mpi = false;        // MPI calls are recorded, not only the connector's operations
    bool uses_sessions = false;
    bool concurrent = false;      // MPI_THREAD_MULTIPLE
    bool fault_tolerant = false;  // MPI lets the job go on when a rank dies
    bool thorough = false;        // it ran with the costlier checks
    bool at_shutdown = false;     // MPI_Finalize came from the end of the Python interpreter
    bool exited = false;          // exit() has been called

    // What the log lacks.
    bool untracked = false;             // a table was full, so some scope is not in it
    bool threads_left = false;          // at some time the table of threads was full
    bool requests_left = false;         // and that of requests
    bool channels_left = false;         // and that of channels
    bool forms_left = false;            // and those of messages' types
    bool paths_cut = false;             // and those of paths
    bool bridge_left = false;           // an intercommunicator is not in it, as threads could have made several at once
    bool has_unlisted_threads = false;  // now
    bool retired_lost = false;          // the table of retired scopes was full
    bool archive_left = false;          // the snapshot left the archive out
    bool opening_over = false;          // it has made calls that its opening does not have
    bool scopes_torn = false;           // a scope was copied in mid-change, and is left out
    // Libraries whose calls could not be recorded, each with the file that holds it.
    std::vector<std::pair<format::Unseen, std::string>> unseen;

    Stage stage = Stage::no_mpi;
    std::int32_t exit_status = 0;
    PathId init_path = PathId::unknown;
    PathId finalize_path = PathId::unknown;
    PathId exit_path = PathId::unknown;
    Serial finalize_serial = 0;
    Serial calls = 0;  // how many it has made
    Observation observed;

    std::vector<Retired> retired;
    std::vector<MemberRun> member_runs;
    std::vector<Channel> channels;
    std::vector<Form> forms;
    std::vector<Pattern> patterns;
    std::vector<Handle> handles;
    std::vector<Mistake> mistakes;  // oldest first
    std::vector<HandleTally> tallies;
    std::vector<Lapse> lapses;
    OneSided one_sided;
    FileUse files;
    std::vector<Incident> incidents;   // oldest first
    std::vector<Activity> activities;  // the longest stalled first
    std::vector<PathId> stack;         // where it is now, innermost first
    std::function<History()> read_history;

    std::vector<TimeSpent> times;
    std::vector<PathId> late_stacks;  // where it was found while other ranks waited for it

    // Read on first use: most ranks' histories are never needed.
    [[nodiscard]] const History& history() const;
    [[nodiscard]] bool history_damaged() const { return history_ && !history_->intact; }

    void set_scopes(std::vector<ScopeView> all);
    // In order of creation.
    [[nodiscard]] const std::vector<ScopeView>& scopes() const { return scopes_; }
    [[nodiscard]] const ScopeView* scope(format::ScopeNumber number) const;
    // Its side of a scope that it is a member of.
    [[nodiscard]] const ScopeView& view_of(std::uint64_t scope_id) const {
        return *std::ranges::find(scopes_, scope_id, &ScopeView::id);
    }
    // A scope that is not in its table may still have existed.
    [[nodiscard]] bool lost_scopes() const {
        return scopes_torn || !retired.empty() || untracked || bridge_left || retired_lost;
    }

    // How far it has come with MPI. Each of these holds whenever a later one does.
    [[nodiscard]] bool uses_mpi() const { return stage != Stage::no_mpi; }
    [[nodiscard]] bool left_init() const { return stage == Stage::running || entered_finalize(); }
    [[nodiscard]] bool entered_finalize() const { return stage == Stage::finalizing || committed_to_finalize(); }
    // It is past the callbacks of MPI_Finalize, which may still make calls.
    [[nodiscard]] bool committed_to_finalize() const { return stage == Stage::committed || finalized(); }
    [[nodiscard]] bool finalized() const { return stage == Stage::finalized; }

    [[nodiscard]] bool in_finalize() const {
        return !activities.empty() && activities.front().innermost().call == Call::Finalize;
    }
    // Its host, or its container there. Process ids and the order of deaths can be compared only within one.
    using Machine = std::pair<std::string_view, std::uint64_t>;
    [[nodiscard]] Machine machine() const { return {host, pid_namespace}; }
    // Python's latest SystemExit, if it made one. It may have been caught.
    [[nodiscard]] const Incident* last_exit() const;
    [[nodiscard]] bool dead() const { return observed.dead; }
    [[nodiscard]] bool stopped() const { return observed.stopped; }
    // It will make no more MPI calls, and not because it was killed.
    [[nodiscard]] bool done_with_mpi() const;
    // Every thread that could make a call has been stuck in one for a while.
    [[nodiscard]] bool blocked() const;
    [[nodiscard]] std::uint64_t stalled_ms() const { return activities.empty() ? 0 : activities.front().stalled_ms; }
    [[nodiscard]] std::uint64_t quiet_ms() const { return observed.quiet_ms; }

  private:
    std::vector<ScopeView> scopes_;
    std::vector<std::uint32_t> by_number_;  // indexes `scopes_`
    mutable std::shared_ptr<const History> history_;
};

}  // namespace rollcall::model
