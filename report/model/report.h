// What rollcall concludes about a run: the findings and the roll call.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/facts.h"
#include "model/rank_set.h"
#include "model/sites.h"

namespace rollcall::model {

// An error is proved from the logs. A warning is a real hazard or an unproved stall. A note is context.
enum class Severity : std::uint8_t { note, warning, error };
inline constexpr std::array<std::string_view, 3> severity_names{"note", "warning", "error"};

constexpr bool is_at_least(Severity severity, Severity least) {
    return severity == least || severity == Severity::error || least == Severity::note;
}

// The names are part of the interface: scripts and `--ignore` use them.
// clang-format off
#define ROLLCALL_KINDS(X) \
    X(argument_mismatch, "argument-mismatch") \
    X(collective_mismatch, "collective-mismatch") \
    X(missing_collective, "missing-collective") \
    X(communicator_mismatch, "communicator-mismatch") \
    X(type_mismatch, "type-mismatch") \
    X(message_truncated, "message-truncated") \
    X(missing_exchange, "missing-exchange") \
    X(message_race, "message-race") \
    X(bad_argument, "bad-argument") \
    X(concurrent_collectives, "concurrent-collectives") \
    X(thread_level, "thread-level") \
    X(call_after_finalize, "call-after-finalize") \
    X(handle_leak, "handle-leak") \
    X(deadlock, "deadlock") \
    X(stall, "stall") \
    X(stall_cleared, "stall-cleared") \
    X(slow_rank, "slow-rank") \
    X(unallocated_open, "unallocated-open") \
    X(metadata_read, "metadata-read") \
    X(filtered_write, "filtered-write") \
    X(netcdf_mode, "netcdf-mode") \
    X(objects_open, "objects-open") \
    X(file_open_at_finalize, "file-open-at-finalize") \
    X(close_after_finalize, "close-after-finalize") \
    X(hdf5_before_mpi, "hdf5-before-mpi") \
    X(communicator_leak, "communicator-leak") \
    X(window_not_freed, "window-not-freed") \
    X(lock_not_released, "lock-not-released") \
    X(request_not_completed, "request-not-completed") \
    X(unread_message, "unread-message") \
    X(unsafe_send, "unsafe-send") \
    X(wrong_epoch, "wrong-epoch") \
    X(outside_window, "outside-window") \
    X(conflicting_access, "conflicting-access") \
    X(buffer_changed, "buffer-changed") \
    X(buffer_overlap, "buffer-overlap") \
    X(request_misused, "request-misused") \
    X(missing_finalize, "missing-finalize") \
    X(rank_died, "rank-died") \
    X(exception, "exception") \
    X(test_left, "test-left") \
    X(implicit_close, "implicit-close") \
    X(call_failed, "call-failed") \
    X(file_locked, "file-locked") \
    X(overlapping_writes, "overlapping-writes") \
    X(unordered_read, "unordered-read") \
    X(lost_write, "lost-write") \
    X(shared_serial_file, "shared-serial-file") \
    X(used_after_fork, "used-after-fork") \
    X(wrong_launcher, "wrong-launcher") \
    X(slow_reads, "slow-reads") \
    X(ended_from_outside, "ended-from-outside") \
    X(silent_ranks, "silent-ranks") \
    X(unseen_library, "unseen-library") \
    X(nothing_recorded, "nothing-recorded") \
    X(incomplete_log, "incomplete-log")
// clang-format on

#define ROLLCALL_ROW(id, name) id,
enum class Kind : std::uint8_t { ROLLCALL_KINDS(ROLLCALL_ROW) };
#undef ROLLCALL_ROW
#define ROLLCALL_ROW(id, name) std::string_view(name),
inline constexpr std::array kind_names{ROLLCALL_KINDS(ROLLCALL_ROW)};
#undef ROLLCALL_ROW

enum class Outcome : std::uint8_t { finished, running, died, hung };
inline constexpr std::array<std::string_view, 4> outcome_names{"finished", "running", "died", "hung"};

constexpr std::string_view name(Severity severity) { return severity_names[static_cast<std::size_t>(severity)]; }
constexpr std::string_view name(Kind kind) { return kind_names[static_cast<std::size_t>(kind)]; }
constexpr std::string_view name(Outcome outcome) { return outcome_names[static_cast<std::size_t>(outcome)]; }

// Where a rank stands in the roll call: in the job, or on one scope.
// clang-format off
enum class Standing : std::uint8_t {
    none, inside, polling, running, outside, finished, exited, killed, silent, returned, absent, closed};
inline constexpr std::array<std::string_view, 12> standing_names{
    "", "inside", "polling", "running", "outside", "finished", "exited", "killed", "silent", "returned", "absent",
    "closed"};
// clang-format on
constexpr std::string_view name(Standing standing) { return standing_names[static_cast<std::size_t>(standing)]; }

// Ranks that did the same thing.
struct Group {
    RankSet ranks;
    std::string call;  // empty outside any recorded call
    std::string detail;
    std::optional<Site> site;
    std::vector<Site> stack = {};  // of ranks outside any call, innermost first
    Standing state = Standing::none;
};

// A place in a scope's sequence.
struct Place {
    std::uint64_t scope = 0;
    std::uint64_t position = 0;
};

// What a fault does to the ranks that it involves.
enum class Effect : std::uint8_t {
    none,          // they go on as they would have
    spoils_value,  // likewise, with a wrong value in a file
    derails,       // what they did afterwards follows from it
};

struct Finding {
    Kind kind = Kind::stall;
    Severity severity = Severity::error;
    facts::Any facts = {};
    std::vector<Group> groups = {};
    std::optional<Site> culprit = {};  // the line to show
    std::optional<Place> place = {};   // where the ranks diverged
    std::uint64_t job = 0;

    // For putting the cause first.
    RankSet involved = {};
    Effect effect = Effect::none;
    bool hopeless = false;              // the job can never finish
    std::map<Rank, Serial> began = {};  // on each rank, if `place` does not tell

    // Made from the facts by report/wording.
    std::string summary = {};
    std::string advice = {};
};

struct RollGroup {
    RankSet ranks;
    std::uint64_t entered = 0;  // how many of the scope's collectives
    std::string call;           // the last of them
    Standing state = Standing::none;
};

struct ScopeRoll {
    std::string scope;
    std::vector<RollGroup> groups;
    std::uint64_t id = 0;
    std::uint64_t job = 0;
};

// An edge of the wait-for graph.
struct WaitEdge {
    RankSet from;
    RankSet to;
    std::string call;
    bool proved = false;
};

// Ranks that spent their time alike. The shares are of the job's length, and means over the ranks.
struct TimeBand {
    RankSet ranks;
    double working = 0;
    double waiting = 0;
    bool late = false;
};

// What one line costs: ranks wait there, or arrive there late.
struct TimeAtLine {
    RankSet ranks;
    std::string call;
    std::optional<Site> site;
    double waiting = 0;     // the share of its own time that each of the ranks waited there
    double holding_up = 0;  // the share of all ranks' time that is lost in waiting for them to get there
};

struct Times {
    std::uint64_t watched_ms = 0;
    std::vector<TimeBand> bands;
    std::vector<TimeAtLine> lines;
};

// How a roll call was taken from the ranks' stacks, for a job without logs.
struct Sampling {
    std::size_t samples = 0;
    std::uint64_t milliseconds = 0;
};

struct Report {
    Outcome outcome = Outcome::finished;
    Rank ranks = 0;
    std::size_t jobs = 0;
    std::uint64_t calls_recorded = 0;
    std::uint64_t stalled_ms = 0;
    bool timed_out = false;
    bool hopeless = false;
    std::string folder;
    std::optional<Sampling> sampling;
    std::vector<Finding> findings;
    std::vector<Group> whereabouts;
    std::vector<ScopeRoll> roll;
    std::vector<WaitEdge> waits;
    Times times;

    [[nodiscard]] bool reaches(Severity severity) const {
        for (const Finding& finding : findings) {
            if (is_at_least(finding.severity, severity)) return true;
        }
        return false;
    }
};

}  // namespace rollcall::model
