// The structs of log format 1, where they differ from today's. These never change.
#pragma once

#include "format/log.h"

namespace rollcall::load::v1 {

using format::ScopeNumber;
using format::Text;

// A call had one site, where it now has a path. A serial had 32 bits, and came round.
using SiteIndex = std::uint16_t;

struct Record {
    format::SlotKind kind;
    std::uint8_t depth;
    Call call, outer;
    std::uint16_t period;
    SiteIndex site;
    std::uint8_t thread, flags;
    std::int32_t result;  // the library's own, or INT32_MIN
    ScopeNumber scope;
    std::uint32_t serial;
    std::uint64_t position;
    std::int32_t peer, tag;  // a wait's tag: how many of its requests were unknown
    std::int64_t bytes;
    std::uint64_t signature, extra;
};
static_assert(sizeof(Record) == 64);

struct Frame {
    Record record;
    Text<128> subject;
};

struct Thread {
    std::uint64_t progress, polls, python_state;
    std::int32_t tid;
    std::uint8_t depth, polling;
    std::array<std::uint8_t, 34> unused;
    std::array<Frame, 4> frames;
    std::uint64_t seen_progress, stalled_ms;
    Text<176> activity;
};
static_assert(sizeof(Thread) == 1024);

struct Scope {
    std::uint64_t id;
    format::Digest digest;
    std::uint64_t balance, check;
    ScopeNumber number;
    format::ScopeKind kind;
    std::uint8_t unused;
    std::uint16_t flags;
    Call last_call;
    SiteIndex last_site;
    Call created_by;
    SiteIndex created_at;
    format::Members members;
    std::uint64_t archive_end;
    std::uint32_t created_serial, closed_serial;
    Call closed_by;
    SiteIndex closed_at;
    Text<140> name;
};
static_assert(sizeof(Scope) == 256);

struct Retired {
    std::uint64_t members_key, scopes, total;
    Call created_by;
    SiteIndex created_at;
    std::uint32_t loose;
};

struct Channel {
    ScopeNumber scope;
    std::int32_t peer, tag;
    Call last_send;
    SiteIndex last_send_site;
    std::uint64_t sent, received;
};

struct Handle {
    format::HandleKind kind;
    std::uint8_t flags;
    std::uint16_t waiter;  // 1 + the thread that waits for it, while that thread's progress is `waited_at`
    Call call;
    SiteIndex site;
    ScopeNumber scope;
    std::uint32_t waited_at;
    std::int32_t destination, send_tag, source, receive_tag;
    std::uint64_t position, starts;
};
static_assert(sizeof(Handle) == 48);

struct Incident {
    format::IncidentKind kind;
    std::uint8_t recovered;
    Call call;
    SiteIndex site, origin;
    ScopeNumber scope;
    std::uint32_t serial;
    std::uint64_t position;
    std::int64_t value;
    Text<480> text;
};
static_assert(sizeof(Incident) == 512);

struct Site {
    enum class Kind : std::uint32_t { unknown, native, python };
    Kind kind;
    format::StringOffset file, function;
    std::uint32_t stamp;
    std::uint64_t place;  // an offset in the module, or a line
};

struct Observation {
    format::Observation::State state;
    std::uint8_t died_alone, others_dormant, signal;
    std::uint32_t death_order;
    std::uint64_t progress, quiet_ms, timeout_ms, stack_progress, cleared_ms;
    Call cleared_call;
    SiteIndex cleared_site;
    std::uint32_t answered;
    Text<176> activity;
};

// The history starts with the checkpoints.
enum Section : std::uint8_t {
    scopes,
    retired,
    member_runs,
    channels,
    handles,
    incidents,
    sites,
    strings,
    stack,
    threads,
    checkpoints,
    archive,
    ring,
    section_count,
};

struct Extent {
    std::uint32_t offset, capacity;
    std::uint64_t used;
};

struct Header {
    std::uint64_t magic;
    std::uint32_t version, size;
    std::uint64_t summary_checksum, history_checksum;
    std::uint64_t job;  // the summary's checksum starts here
    Text<72> host;
    Text<48> program;
    std::int32_t pid, parent, launcher_rank, launcher_size, rank, ranks;
    std::uint32_t flags;
    std::int32_t exit_status;
    format::Stage stage;
    std::uint8_t unused;
    SiteIndex init_site, finalize_site, exit_site;
    std::uint32_t finalize_serial, requests;
    std::array<std::int32_t, 16> mpi_threads;
    std::array<std::byte, 192> python_layout;
    Observation observed;
    std::uint64_t calls;
    std::array<Extent, section_count> sections;
};

}  // namespace rollcall::load::v1
