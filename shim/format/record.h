// One call as the log holds it, and the digest that sums up a scope's sequence of them.
#pragma once

#include <array>
#include <cstdint>
#include <limits>

#include "format/calls.h"
#include "format/hash.h"

namespace rollcall::format {

// Indexes this process's table of sites; 0 is "unknown".
enum class SiteIndex : std::uint16_t { unknown };
// Numbers this process's scopes in order of creation; 0 is "none, or not tracked".
enum class ScopeNumber : std::uint32_t { none };

// Peers are positions in a scope's member list. MPI's special values differ by ABI, so the log has its own.
inline constexpr std::int32_t no_peer = -1;
inline constexpr std::int32_t any_peer = -2;  // MPI_ANY_SOURCE; every target; a root that this rank cannot name
inline constexpr std::int32_t any_tag = -1;
inline constexpr std::int32_t other_tags = -2;  // a channel that counts every tag without one of its own
inline constexpr std::int32_t post_tag = -3;    // MPI_Win_post and MPI_Win_complete are counted as messages
inline constexpr std::int32_t complete_tag = -4;
inline constexpr std::int64_t any_bytes = -1;
inline constexpr std::uint64_t any_signature = ~std::uint64_t{0};
inline constexpr std::int32_t not_returned = std::numeric_limits<std::int32_t>::min();

// Reductions in the order of `Record::tag`, from 1. Any other operation is 0.
inline constexpr std::array<std::string_view, 14> reduction_names{
    "MPI_MAX", "MPI_MIN",  "MPI_SUM",  "MPI_PROD",   "MPI_LAND",   "MPI_BAND",    "MPI_LOR",
    "MPI_BOR", "MPI_LXOR", "MPI_BXOR", "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP"};

// Bits of `Record::tag` for MPI_Win_fence, and its values for MPI_Win_lock.
inline constexpr std::int32_t fence_no_precede = 1;
inline constexpr std::int32_t fence_no_succeed = 2;
inline constexpr std::int32_t lock_shared = 0;
inline constexpr std::int32_t lock_exclusive = 1;
inline constexpr std::int32_t lock_unchecked = 2;

// A type signature is the sum of its elements' weights, so that it scales with the count. Each class of element
// has a weight of its own.
enum class Element : std::uint8_t { integer, real };
constexpr std::uint64_t weight(Element element, std::uint64_t size) {
    return mix(static_cast<std::uint64_t>(element) + 1, size);
}

enum class SlotKind : std::uint8_t { empty, record, text };

// In a record with a position, every rank of the scope must give the same call, peer, tag, bytes and signature,
// unless one holds its "any" value. Where the call has text, the signature is the hash of what must agree in it.
struct Record {
    enum Flag : std::uint8_t {
        by_hdf5 = 1,     // an MPI call that the HDF5 library made
        coarse = 2,      // archive: the repeats that follow have this call and site, but maybe other arguments
        allocates = 4,   // an open that gave a dataset its storage
        collective = 8,  // an HDF5 transfer in collective mode
        by_library = 16  // a close that HDF5 made by itself
    };

    SlotKind kind = SlotKind::record;
    std::uint8_t depth = 0;
    Call call = Call::none;
    Call outer = Call::none;   // the HDF5 call that this MPI call serves
    std::uint16_t period = 0;  // archive: until the scope's next record, each call repeats the one this far back
    SiteIndex site = SiteIndex::unknown;
    std::uint8_t thread = 0;
    std::uint8_t flags = 0;
    std::int32_t result = not_returned;
    ScopeNumber scope = ScopeNumber::none;
    std::uint32_t serial = 0;     // this process's count of calls, modulo 2^32
    std::uint64_t position = 0;   // in the scope's sequence of collectives, from 1; 0 outside it
    std::int32_t peer = no_peer;  // root or destination
    std::int32_t tag = 0;         // operation, mode or send tag
    std::int64_t bytes = 0;
    std::uint64_t signature = 0;
    // Need not agree. Receives: source and tag. v-collectives: this rank's share of a sum that must come to zero.
    // File opens: the inode. HDF5 operations: the object's address.
    std::uint64_t extra = 0;

    void set_receive(std::int32_t from, std::int32_t with_tag) {
        extra = static_cast<std::uint32_t>(from) | std::uint64_t{static_cast<std::uint32_t>(with_tag)} << 32U;
    }
    [[nodiscard]] std::int32_t source() const { return static_cast<std::int32_t>(extra); }
    [[nodiscard]] std::int32_t receive_tag() const { return static_cast<std::int32_t>(extra >> 32U); }
};
static_assert(sizeof(Record) == 64);

// A record's text fills the slots after it. HDF5 text is the object's name, then "key=value" fields.
struct TextSlot {
    SlotKind kind = SlotKind::text;
    std::uint8_t length = 0;
    std::array<char, 62> text{};
};
static_assert(sizeof(TextSlot) == sizeof(Record));
inline constexpr std::size_t longest_text = 8 * sizeof(TextSlot::text);
inline constexpr char field_separator = '\x1f';
inline constexpr std::uint16_t longest_period = 1023;

inline std::uint64_t agreement(const Record& record) {
    const std::uint64_t peer_and_tag =
        static_cast<std::uint32_t>(record.peer) | std::uint64_t{static_cast<std::uint32_t>(record.tag)} << 32U;
    const std::uint64_t call_and_bytes = static_cast<std::uint64_t>(matching_form(record.call)) << 48U ^ record.bytes;
    return mix(mix(peer_and_tag, call_and_bytes), record.signature);
}

// Fletcher's two sums. Unlike a chained hash they can be wound back, and where two sequences differ in one
// place, the differences of the sums say which.
struct Digest {
    std::uint64_t count = 0;
    std::uint64_t sum = 0;
    std::uint64_t weighted = 0;

    void add(std::uint64_t value) {
        ++count;
        sum += value;
        weighted += sum;
    }
    void take_back(std::uint64_t value) {
        weighted -= sum;
        sum -= value;
        --count;
    }
    auto operator<=>(const Digest&) const = default;
};

}  // namespace rollcall::format
