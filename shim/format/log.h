// One process's log: a header, and the sections that it lists. A snapshot is the same with the unused space left out.
//
// The log says how large its header and each section's elements are. So a later release can add sections, and fields
// at the end of anything, under the same version: a reader skips what it does not know, and takes zeros for what a
// log lacks.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "format/handle.h"
#include "format/incident.h"
#include "format/lapse.h"
#include "format/mistake.h"
#include "format/opening.h"
#include "format/path.h"
#include "format/record.h"
#include "format/region.h"
#include "format/scope.h"
#include "format/thread.h"
#include "format/times.h"
#include "format/window.h"

namespace rollcall::format {

inline constexpr std::uint64_t magic = 0x6c6c61636c6c6f72;  // "rollcall"
inline constexpr std::uint32_t version = 2;

// A section keeps its number for good.
enum Section : std::uint8_t {
    scopes,
    retired,
    member_runs,
    channels,
    handles,
    incidents,
    stack,  // lines of "file <tab> line <tab> function" or "binary <tab> offset : stamp", innermost first
    threads,
    awaited,  // the requests that each thread's wait was given, as MPI's handles
    paths,
    places,
    modules,
    strings,
    checkpoints,
    archive,
    ring,
    journal,  // only in a live log; a snapshot has a whole record in its ring for each entry
    patterns,
    forms,
    opening,
    mistakes,
    tallies,
    lapses,
    window_spans,
    window_accesses,
    stores,
    regions,
    lone_opens,
    times,
    late_stacks,  // as `stack`, each followed by an empty line; taken while other ranks waited for this one
};
inline constexpr std::size_t most_sections = 64;

struct Extent {
    std::uint32_t offset = 0;
    std::uint32_t capacity = 0;  // 0 in a log that lacks the section
    std::uint32_t element_size = 0;
    std::uint32_t is_history = 0;  // a snapshot has these last, so that a reader can leave them on disk
    std::uint64_t used = 0;        // the ring's keeps growing; in a snapshot the ring is in order

    [[nodiscard]] std::uint64_t bytes() const { return std::uint64_t{capacity} * element_size; }
};

// What the watchdog has seen of the process from outside.
struct Observation {
    enum class State : std::uint8_t { unwatched, alive, stopped, dead };
    static constexpr std::uint8_t no_signal = 255;  // it exited

    State state = State::unwatched;
    std::uint8_t died_alone = 0;      // other processes of the job on this host were not yet dying
    std::uint8_t others_dormant = 0;  // no thread outside a recorded call can act by itself
    std::uint8_t signal = 0;          // that ended it; 0 if that is not known
    std::uint32_t death_order = 0;    // on this host; deaths noticed together share a number
    std::uint64_t progress = 0;       // the sum over its threads for which the fields below hold
    std::uint64_t quiet_ms = 0;
    std::uint64_t timeout_ms = 0;
    std::uint64_t stack_progress = 0;  // the same, for the stack
    std::uint64_t cleared_ms = 0;      // the longest call that outlasted the timeout and then returned
    PathIndex cleared_path = PathIndex::unknown;
    std::uint32_t answered = 0;  // the last of the process's requests that has been served
    Call cleared_call = Call::none;
    Text<174> activity;
};

struct Header {
    enum Flag : std::uint32_t {
        forked = 1,
        sessions = 2,
        concurrent = 4,            // MPI_THREAD_MULTIPLE
        untracked = 8,             // a table was full, so some scope or HDF5 object is not in the log
        exiting = 16,              // exit() has been called
        sees_mpi = 32,             // MPI calls are recorded, not only the connector's operations
        history_cut = 64,          // snapshot: older calls were left out
        archive_left = 128,        // snapshot: the archive was left out
        at_shutdown = 256,         // MPI_Finalize came from the end of the Python interpreter
        retired_lost = 512,        // the table of retired scopes was full
        plain_task = 1024,         // started by srun with no MPI plugin
        paths_cut = 2048,          // the tables of paths ran short, so later ones lack frames or are unknown
        threads_left = 4096,       // at some time the table of threads was full
        requests_left = 8192,      // at some time the table of requests was full
        channels_left = 16384,     // at some time the table of channels was full
        bridge_left = 32768,       // an intercommunicator is not in the log, as threads could have made several at once
        fault_tolerant = 65536,    // MPI lets the job go on when a rank dies
        thorough = 1U << 17U,      // ROLLCALL_THOROUGH
        forms_left = 1U << 18U,    // at some time the table of patterns or of forms was full
        opening_over = 1U << 19U,  // it has made calls that its opening does not have
        regions_left = 1U << 20U,  // some write has no region, for lack of room
        reads_left = 1U << 21U,    // some file that it opened for reading is not among its lone opens
        handles_errors = 1U << 22U,  // it has made an error handler
    };

    std::uint64_t magic = 0;
    std::uint32_t version = 0;
    std::uint32_t size = 0;
    // Snapshots only. The first covers everything from `header_size` up to the history, the second the history.
    std::uint64_t summary_checksum = 0;
    std::uint64_t history_checksum = 0;

    std::uint32_t header_size = 0;
    std::uint32_t history_offset = 0;  // snapshots only
    std::array<Extent, most_sections> sections{};
    std::uint64_t calls = 0;

    std::uint64_t job = 0;
    Text<72> host;
    Text<48> program;
    std::int32_t pid = 0;
    std::int32_t parent = 0;
    std::int32_t launcher_rank = -1;
    std::int32_t launcher_size = 0;
    std::int32_t rank = -1;
    std::int32_t ranks = 0;
    std::uint32_t flags = 0;
    std::int32_t exit_status = 0;
    Stage stage = Stage::no_mpi;
    std::array<std::uint8_t, 3> unused{};
    PathIndex init_path = PathIndex::unknown;
    PathIndex finalize_path = PathIndex::unknown;
    PathIndex exit_path = PathIndex::unknown;
    std::uint64_t finalize_serial = 0;
    std::uint64_t null_request = 0;  // MPI_REQUEST_NULL, as the `awaited` section has it
    // Those that live now, and for which their tables had no room.
    std::uint32_t unlisted_threads = 0;
    std::uint32_t unlisted_requests = 0;
    StringOffset libraries = StringOffset::none;  // the job's ROLLCALL_LIBRARIES
    std::uint32_t requests = 0;  // how often the process has asked the watchdog to report before it goes on
    std::array<std::int32_t, 16> mpi_threads{};  // started by MPI_Init; they make no calls of their own
    std::array<std::byte, 192> python_layout{};
    Observation observed;
    std::uint64_t pid_namespace = 0;       // in which `pid` and the threads' ids hold
    std::array<StringOffset, 8> unseen{};  // by `Unseen`: the file that holds that library
};
static_assert(sizeof(Header) % 8 == 0);

// A host's snapshot file is this, then the snapshot of each of its processes. Every version starts in this way.
struct SnapshotPrefix {
    std::uint64_t magic = format::magic;
    std::uint32_t version = format::version;
    std::uint32_t final = 0;    // its processes have all ended
    std::uint64_t answers = 0;  // the number of the roll call that it answers
    std::uint64_t processes = 0;
};

// The whole of one section, for the log's writers.
template <class T>
std::span<T> table(Header& header, Section section) {
    const Extent& extent = header.sections[section];
    return {reinterpret_cast<T*>(reinterpret_cast<std::byte*>(&header) + extent.offset), extent.capacity};
}

}  // namespace rollcall::format
