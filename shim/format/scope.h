// One rank's side of a communicator, file or window, and the counts that are kept of its calls.
#pragma once

#include "format/fields.h"
#include "format/path.h"
#include "format/terms.h"

namespace rollcall::format {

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

struct Scope {
    enum Flag : std::uint32_t {
        closed = 1,
        by_hdf5 = 2,    // HDF5 or netCDF made it for its own use
        loose = 4,      // it has calls whose records can differ although they match
        uncounted = 8,  // its message counts are incomplete
        writable = 16,
        closed_by_library = 32,
        transferring = 64,    // a window: no call has synchronised this rank's last put or get
        untyped = 1U << 16U,  // its balance has data that matches any type
    };

    std::uint64_t id = 0;  // the same on every member
    Digest digest;
    std::uint64_t balance = 0;  // sums to zero over the members when the sizes in their v-collectives match
    std::uint64_t check = 0;    // tells a reader whether it caught the fields above in mid-change
    ScopeNumber number = ScopeNumber::none;
    PathIndex last_path = PathIndex::unknown;
    Call last_call = Call::none;
    ScopeKind kind = ScopeKind::unused;
    std::uint8_t unused = 0;
    std::uint32_t flags = 0;
    Members members;
    std::uint64_t archive_end = 0;  // the first position that did not fit the archive, or 0
    std::uint64_t created_serial = 0;
    std::uint64_t closed_serial = 0;
    PathIndex created_at = PathIndex::unknown;
    PathIndex closed_at = PathIndex::unknown;
    Call created_by = Call::none;
    Call closed_by = Call::none;
    Text<188> name;

    [[nodiscard]] std::uint64_t expected_check() const {
        return id + digest.count + digest.sum + digest.weighted + balance + (flags & closed);
    }
    // What the scope adds to a `Retired` total.
    [[nodiscard]] std::uint64_t fold() const { return mix(mix(id, digest.count), digest.weighted); }
};
static_assert(sizeof(Scope) == 320);

// The total of the closed scopes with one member list that no longer have a place in the table.
struct Retired {
    std::uint64_t members_key = 0;
    std::uint64_t scopes = 0;
    std::uint64_t total = 0;
    PathIndex created_at = PathIndex::unknown;
    Call created_by = Call::none;
    std::uint16_t loose = 0;
};

struct Checkpoint {
    ScopeNumber scope = ScopeNumber::none;
    std::uint32_t unused = 0;
    Digest digest;
};

// Messages to and from one peer with one tag. Sends count from their start, receives from their end. The channel of
// a wildcard counts nothing, and only has forms.
struct Channel {
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = 0;
    std::int32_t tag = 0;
    PathIndex last_send_path = PathIndex::unknown;
    std::uint64_t sent = 0;
    std::uint64_t received = 0;
    Call last_send = Call::none;
    std::array<std::uint16_t, 2> forms{};  // 1 + the place of the first form of its receives, and of its sends
    std::uint16_t forms_left = 0;          // the table had no room for one
};
static_assert(sizeof(Channel) == 40);

}  // namespace rollcall::format
