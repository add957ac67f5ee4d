// The layout of one process's log. A snapshot has the same layout with the unused space left out.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "format/record.h"

namespace rollcall::format {

inline constexpr std::uint64_t magic = 0x6c6c61636c6c6f72;  // "rollcall"
inline constexpr std::uint32_t version = 1;

// Text in a fixed space.
template <std::size_t N>
struct Text {
    std::array<char, N> bytes{};

    void assign(std::string_view text) {
        const std::size_t size = text.copy(bytes.data(), N - 1);
        bytes[size] = '\0';
    }
    // For paths, whose end says the most.
    void assign_tail(std::string_view text) {
        if (text.size() < N) return assign(text);
        assign(text.substr(text.size() - (N - 1)));
        std::fill_n(bytes.begin(), 3, '.');
    }
    [[nodiscard]] std::string_view view() const { return {bytes.data(), strnlen(bytes.data(), N)}; }
};

// For fields that another process or thread reads while they change.
template <class T>
void publish(T& field, T value) {
    std::atomic_ref<T>(field).store(value, std::memory_order_release);
}
template <class T>
T observe(const T& field) {
    return std::atomic_ref<T>(const_cast<T&>(field)).load(std::memory_order_acquire);
}

struct Frame {
    Record record;
    Text<128> subject;
};

struct Thread {
    static constexpr std::size_t deepest = 4;

    std::uint64_t progress = 0;  // grows whenever a call is entered or left; a fruitless poll does not count
    std::uint64_t polls = 0;
    std::uint64_t python_state = 0;
    std::int32_t tid = 0;  // 0 once the thread has ended
    std::uint8_t depth = 0;
    std::uint8_t polling = 0;  // 1 + the index of the frame that keeps being polled, or 0
    std::array<std::uint8_t, 34> unused{};
    std::array<Frame, deepest> frames{};

    // The watchdog writes the rest. It holds while `progress` equals `seen_progress`.
    std::uint64_t seen_progress = 0;
    std::uint64_t stalled_ms = 0;
    Text<176> activity;
};
static_assert(sizeof(Thread) == 1024);

// World ranks first, first + stride, and so on.
struct MemberRun {
    std::int32_t first = 0;
    std::int32_t stride = 0;
    std::int32_t count = 0;
};

struct Members {
    std::uint64_t key = 0;  // equal for equal lists
    std::uint32_t first_run = 0;
    std::uint32_t runs = 0;  // 0 if the list is not kept; the members' own logs then give it
    std::int32_t size = 1;
    std::int32_t self = 0;
    std::int32_t second_group = 0;  // where an intercommunicator's second group starts; 0 for any other scope
    std::uint32_t unused = 0;
};

enum class ScopeKind : std::uint8_t {
    unused,
    world,
    self,
    communicator,
    file,
    window,
    meeting,     // calls that a group makes outside any communicator's sequence, such as MPI_Comm_create_group
    hdf5_opens,  // the parallel files that one set of ranks opens, in order
    hdf5_file,
    hdf5_reads,  // a file's collective metadata reads
    hdf5_serial_file,
};

struct Scope {
    enum Flag : std::uint16_t {
        closed = 1,
        by_hdf5 = 2,    // the HDF5 library made it for its own use
        loose = 4,      // it has calls whose records can differ although they match
        uncounted = 8,  // its message counts are incomplete
        writable = 16,
        closed_by_library = 32,
        transferring = 64,  // a window: no call has synchronised this rank's last put or get
    };

    std::uint64_t id = 0;  // the same on every member
    Digest digest;
    std::uint64_t balance = 0;  // sums to zero over the members when the sizes in their v-collectives match
    std::uint64_t check = 0;    // tells a reader whether it caught the fields above in mid-change
    ScopeNumber number = ScopeNumber::none;
    ScopeKind kind = ScopeKind::unused;
    std::uint8_t unused = 0;
    std::uint16_t flags = 0;
    Call last_call = Call::none;
    SiteIndex last_site = SiteIndex::unknown;
    Call created_by = Call::none;
    SiteIndex created_at = SiteIndex::unknown;
    Members members;
    std::uint64_t archive_end = 0;  // the first position that did not fit the archive, or 0
    std::uint32_t created_serial = 0;
    std::uint32_t closed_serial = 0;
    Call closed_by = Call::none;
    SiteIndex closed_at = SiteIndex::unknown;
    Text<140> name;

    [[nodiscard]] std::uint64_t expected_check() const {
        return id + digest.count + digest.sum + digest.weighted + balance + (flags & closed);
    }
    // What the scope adds to a `Retired` total.
    [[nodiscard]] std::uint64_t fold() const { return mix(mix(id, digest.count), digest.weighted); }
};
static_assert(sizeof(Scope) == 256);

// The total of the closed scopes with one member list that no longer have a place in the table.
struct Retired {
    std::uint64_t members_key = 0;
    std::uint64_t scopes = 0;
    std::uint64_t total = 0;
    Call created_by = Call::none;
    SiteIndex created_at = SiteIndex::unknown;
    std::uint32_t loose = 0;
};

struct Checkpoint {
    ScopeNumber scope = ScopeNumber::none;
    std::uint32_t unused = 0;
    Digest digest;
};

// Messages to and from one peer with one tag. Sends count from their start, receives from their end.
struct Channel {
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = 0;
    std::int32_t tag = 0;
    Call last_send = Call::none;
    SiteIndex last_send_site = SiteIndex::unknown;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
};

enum class HandleKind : std::uint8_t { unused, request, lock, epoch, access_list };

// Something that was begun and not yet ended.
struct Handle {
    enum Flag : std::uint8_t { active = 1, persistent = 2, cancelled = 4, seen_complete = 8 };

    HandleKind kind = HandleKind::unused;
    std::uint8_t flags = 0;
    std::uint16_t waiter = 0;  // 1 + the thread that last waited for it
    Call call = Call::none;
    SiteIndex site = SiteIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::uint32_t waited_at = 0;  // the serial of that wait
    std::int32_t destination = no_peer;
    std::int32_t send_tag = 0;  // a lock's mode
    std::int32_t source = no_peer;
    std::int32_t receive_tag = 0;
    std::uint64_t position = 0;
    std::uint64_t starts = 0;
};
static_assert(sizeof(Handle) == 48);

enum class IncidentKind : std::uint8_t {
    unused,
    failed,        // text: the library's message
    lock_refused,  // text: the file and the holder's name; value: the holder's pid
    object_open,   // kept a file from closing. text: the object; origin: where it was opened
    filtered_write,
    exception,  // was being handled. text: type and message; origin: where it was raised
    collector_close,
    shutdown_close,
    open_at_finalize,  // text: the file; origin: where it was opened
    used_after_finalize,
    used_after_fork,
    own_signature,  // a rank's send and receive arguments do not match each other
    early_hdf5,     // HDF5 started before MPI
    slow,           // value: milliseconds
};

// A fact that must outlive the ring.
struct Incident {
    IncidentKind kind = IncidentKind::unused;
    std::uint8_t recovered = 0;  // the same line has succeeded since
    Call call = Call::none;
    SiteIndex site = SiteIndex::unknown;
    SiteIndex origin = SiteIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::uint32_t serial = 0;
    std::uint64_t position = 0;
    std::int64_t value = 0;
    Text<480> text;
};
static_assert(sizeof(Incident) == 512);

struct Site {
    enum class Kind : std::uint32_t { unknown, native, python };

    Kind kind = Kind::unknown;
    std::uint32_t file = 0;      // offset in the strings: a module or a Python file
    std::uint32_t function = 0;  // Python only
    std::uint32_t stamp = 0;     // native: tells whether the module has been rebuilt since
    std::uint64_t place = 0;     // a return address relative to the module, or a line
};

constexpr std::uint32_t module_stamp(std::int64_t size, std::int64_t modified) {
    return static_cast<std::uint32_t>(mix(size, modified));
}

enum class Stage : std::uint8_t {
    no_mpi,
    starting,
    running,
    finalizing,  // callbacks may still make calls
    committed,   // inside MPI_Finalize, past the callbacks
    finalized,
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
    Call cleared_call = Call::none;
    SiteIndex cleared_site = SiteIndex::unknown;
    std::uint32_t answered = 0;  // the last of the process's requests that has been served
    Text<176> activity;
};

// The history (archive, checkpoints, ring) comes last, so that a reader can leave it on disk.
enum Section : std::uint8_t {
    scopes,
    retired,
    member_runs,
    channels,
    handles,
    incidents,
    sites,
    strings,
    stack,  // lines of "file <tab> line or offset <tab> function", innermost first; native lines have no function
    threads,
    checkpoints,
    archive,
    ring,
    section_count,
};

inline constexpr std::array<std::size_t, section_count> element_size{sizeof(Scope),
                                                                     sizeof(Retired),
                                                                     sizeof(MemberRun),
                                                                     sizeof(Channel),
                                                                     sizeof(Handle),
                                                                     sizeof(Incident),
                                                                     sizeof(Site),
                                                                     1,
                                                                     1,
                                                                     sizeof(Thread),
                                                                     sizeof(Checkpoint),
                                                                     sizeof(Record),
                                                                     sizeof(Record)};

struct Extent {
    std::uint32_t offset = 0;
    std::uint32_t capacity = 0;
    std::uint64_t used = 0;  // the ring's keeps growing; in a snapshot the ring is in order
};

struct Header {
    enum Flag : std::uint32_t {
        forked = 1,
        sessions = 2,
        concurrent = 4,      // MPI_THREAD_MULTIPLE
        untracked = 8,       // a table was full, so some scope, request or thread is not in the log
        exiting = 16,        // exit() has been called
        sees_mpi = 32,       // MPI calls are recorded, not only the connector's operations
        history_cut = 64,    // snapshot: older calls were left out
        archive_left = 128,  // snapshot: the archive was left out
        at_shutdown = 256,   // MPI_Finalize came from the end of the Python interpreter
        retired_lost = 512,  // the table of retired scopes was full
        plain_task = 1024,   // started by srun with no MPI plugin
    };

    std::uint64_t magic = 0;
    std::uint32_t version = 0;
    std::uint32_t size = 0;
    // Snapshots only. The first covers everything from `job` up to the history, the second the history.
    std::uint64_t summary_checksum = 0;
    std::uint64_t history_checksum = 0;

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
    std::uint8_t unused = 0;
    SiteIndex init_site = SiteIndex::unknown;
    SiteIndex finalize_site = SiteIndex::unknown;
    SiteIndex exit_site = SiteIndex::unknown;
    std::uint32_t finalize_serial = 0;
    std::uint32_t requests = 0;  // how often the process has asked the watchdog to report before it goes on
    std::array<std::int32_t, 16> mpi_threads{};  // started by MPI_Init; they make no calls of their own
    std::array<std::byte, 192> python_layout{};
    Observation observed;

    std::uint64_t calls = 0;
    std::array<Extent, section_count> sections{};
};
static_assert(sizeof(Header) % 8 == 0);

// A host's snapshot file is this, then the snapshot of each of its processes.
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
