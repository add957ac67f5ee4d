// What a process's log holds besides its calls: scopes, message counts, things left open, and incidents.
#pragma once

#include <string>
#include <vector>

#include "model/sites.h"
#include "model/vocabulary.h"

namespace rollcall::model {

// World ranks first, first + stride, and so on.
struct MemberRun {
    std::int32_t first = 0;
    std::int32_t stride = 0;
    std::int32_t count = 0;
};

// Who belongs to a scope. The list itself is a stretch of the process's `member_runs`.
struct Members {
    std::uint64_t key = 0;  // equal for equal lists
    std::uint32_t first_run = 0;
    std::uint32_t runs = 0;  // 0 if the list is not kept; the members' own logs then give it
    std::int32_t size = 1;
    std::int32_t self = 0;
    std::int32_t second_group = 0;  // where an intercommunicator's second group starts; 0 for any other scope
};

// A communicator, file or window, as one process sees it.
struct ScopeView {
    std::uint64_t id = 0;                                    // the same on every member
    format::ScopeNumber number = format::ScopeNumber::none;  // what this process's calls name it by
    ScopeKind kind = ScopeKind::unused;
    std::string name;  // a file's path
    Members members;

    bool closed = false;
    bool closed_by_library = false;
    bool by_hdf5 = false;    // HDF5 or netCDF made it for its own use
    bool loose = false;      // it has calls whose entries can differ although they match
    bool uncounted = false;  // its message counts are incomplete
    bool writable = false;
    bool transferring = false;  // a window: no call has synchronised this rank's last put or get
    bool unsized = false;       // its balance has data that matches any size
    bool untyped = false;       // its balance has data that matches any type

    format::Digest digest;
    std::uint64_t balance = 0;      // sums to zero over the members when the sizes in their v-collectives match
    std::uint64_t fold = 0;         // what it will add to a `Retired` total
    std::uint64_t archive_end = 0;  // the first position that did not fit the archive, or 0

    Call created_by = Call::none;
    Call last_call = Call::none;
    Call closed_by = Call::none;
    PathId created_at = PathId::unknown;
    PathId last_path = PathId::unknown;
    PathId closed_at = PathId::unknown;
    Serial created_serial = 0;
    Serial closed_serial = 0;

    [[nodiscard]] bool closed_by_program() const { return closed && !closed_by_library; }
};

// The total of the closed scopes with one member list that the log no longer holds one by one.
struct Retired {
    std::uint64_t members_key = 0;
    std::uint64_t scopes = 0;
    std::uint64_t total = 0;
    Call created_by = Call::none;  // the latest of them
    PathId created_at = PathId::unknown;
    bool loose = false;
};

// Messages to and from one peer with one tag. Sends count from their start, receives from their end.
struct Channel {
    format::ScopeNumber scope = format::ScopeNumber::none;
    std::int32_t peer = 0;
    std::int32_t tag = 0;
    Call last_send = Call::none;
    PathId last_send_path = PathId::unknown;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    bool forms_left = false;  // the log lacks some of its forms
};

// The elements that a datatype's signature repeats.
struct Pattern {
    struct Run {
        format::Element element;
        int size;  // of one element
        std::int64_t count;
    };

    std::uint64_t signature = format::any_signature;
    std::int64_t bytes = 1;  // of one repeat
    std::string name = {};   // of the predefined type, if there is only one
    bool is_cut = false;     // there were more runs than these
    std::vector<Run> runs = {};
};

// The data of one call, or of several of one form.
struct Contents {
    Pattern pattern;
    std::int64_t least = 0;  // bytes
    std::int64_t most = 0;
    bool is_known = true;  // if not, it matches anything
};

// All the sends, or all the receives, of one pattern on one channel.
struct Form {
    format::ScopeNumber scope = format::ScopeNumber::none;
    std::int32_t peer = 0;
    std::int32_t tag = 0;
    bool is_send = false;
    bool is_persistent = false;
    bool has_other_paths = false;
    Call call = Call::none;  // the largest send, or the first receive
    PathId path = PathId::unknown;
    Serial serial = 0;        // of the first call
    std::uint64_t first = 0;  // how many the channel had sent, or received, before that
    PatternIndex pattern = PatternIndex::unknown;
    std::int64_t smallest = 0;
    std::int64_t largest = 0;
};

// Something that was begun and not yet ended: a request, a lock, an epoch or a file access list.
struct Handle {
    HandleKind kind = HandleKind::unused;
    bool active = false;
    bool persistent = false;
    bool cancelled = false;
    bool seen_complete = false;
    Call call = Call::none;
    PathId path = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;
    std::int32_t destination = format::no_peer;  // or a lock's target
    std::int32_t send_tag = 0;
    std::int32_t source = format::no_peer;
    std::int32_t receive_tag = 0;
    std::int32_t lock_mode = format::lock_shared;
    std::uint64_t position = 0;               // of a collective
    std::uint64_t starts = 0;                 // of a persistent one
    PathId overwritten_at = PathId::unknown;  // in a thorough run: where a new request was stored over this one
};

// A fact that must outlive the ring. `IncidentKind` says what `origin`, `value` and `text` hold for each kind.
struct Incident {
    IncidentKind kind = IncidentKind::unused;
    bool recovered = false;  // the same line has succeeded since
    Call call = Call::none;
    PathId path = PathId::unknown;
    PathId origin = PathId::unknown;
    format::ScopeNumber scope = format::ScopeNumber::none;
    Serial serial = 0;
    std::uint64_t position = 0;
    std::int64_t value = 0;
    std::string text;
};

// Whether the scope is one of HDF5's or netCDF's, and not one of MPI's.
constexpr bool is_hdf5_scope(ScopeKind kind) {
    return kind == ScopeKind::hdf5_opens || kind == ScopeKind::hdf5_file || kind == ScopeKind::hdf5_reads ||
           kind == ScopeKind::hdf5_serial_file || kind == ScopeKind::netcdf_file;
}

}  // namespace rollcall::model
