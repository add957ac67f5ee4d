// One call as the ring and the archive hold it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "format/path.h"
#include "format/pattern.h"
#include "format/terms.h"

namespace rollcall::format {

// The slots after a record, up to the next record, say more about it. A reader passes over kinds that it does not know.
enum class SlotKind : std::uint8_t { empty, record, text };

// In a record with a position, every rank of the scope must give the same call, peer, tag, bytes and signature,
// unless one holds its "any" value. Where the call has text, the signature is the hash of what must agree in it.
// The counts have 52 bits, which last for years at a call every 20 ns.
struct Record {
    enum Flag : std::uint8_t {
        by_hdf5 = 1,     // a call that HDF5 or netCDF made
        coarse = 2,      // archive: the repeats that follow have this call and path, but maybe other arguments
        allocates = 4,   // an open that gave a dataset its storage
        collective = 8,  // an HDF5 transfer in collective mode
        by_library = 16  // a close that HDF5 made by itself
    };

    SlotKind kind : 8 = SlotKind::record;
    std::uint64_t depth : 4 = 0;
    std::uint64_t serial : 52 = 0;    // this process's count of calls
    std::uint64_t position : 52 = 0;  // in the scope's sequence of collectives, from 1; 0 outside it
    std::uint64_t period : 12 = 0;    // archive: until the scope's next record, each call repeats the one this far back
    Call call = Call::none;
    Call outer = Call::none;  // the program's HDF5 or netCDF call that this one serves
    std::uint16_t thread = 0;
    std::uint8_t flags = 0;
    Result result = Result::not_returned;
    PathIndex path = PathIndex::unknown;
    ScopeNumber scope = ScopeNumber::none;
    std::int32_t peer = no_peer;  // root or destination
    std::int32_t tag = 0;         // operation, mode or send tag
    std::int64_t bytes = 0;       // for a wait, how many requests it was given
    std::uint64_t signature = 0;
    // Need not agree. Receives: source and tag. v-collectives: this rank's share of a sum that must come to zero.
    // File opens: the inode. HDF5 operations: the object's address. Waits: 1 + where their requests are in `awaited`.
    std::uint64_t extra = 0;

    // Each of the first two words, to be read or written at once. A bit-field takes several steps.
    [[nodiscard, gnu::always_inline]] std::uint64_t word(std::size_t index) const {
        std::uint64_t value = 0;
        std::memcpy(&value, reinterpret_cast<const std::byte*>(this) + index * sizeof(value), sizeof(value));
        return value;
    }
    [[gnu::always_inline]] void set_word(std::size_t index, std::uint64_t value) {
        std::memcpy(reinterpret_cast<std::byte*>(this) + index * sizeof(value), &value, sizeof(value));
    }
    // The record must have no serial yet.
    [[nodiscard, gnu::always_inline]] std::uint64_t first_word_with(std::uint64_t own_serial) const {
        constexpr unsigned serial_shift = 12;
        return word(0) | own_serial << serial_shift;
    }

    // The whole in four registers, to be written to several places.
    struct Pieces {
        using Piece [[gnu::vector_size(16)]] = std::uint64_t;
        Piece first, second, third, fourth;
    };
    // A record need not be aligned as a piece is, so each is copied by its bytes.
    [[nodiscard, gnu::always_inline]] Pieces pieces() const { return {piece(0), piece(1), piece(2), piece(3)}; }
    [[gnu::always_inline]] void assign(const Pieces& pieces) {
        set_piece(0, pieces.first);
        set_piece(1, pieces.second);
        set_piece(2, pieces.third);
        set_piece(3, pieces.fourth);
    }
    [[nodiscard, gnu::always_inline]] Pieces::Piece piece(std::size_t index) const {
        Pieces::Piece value;
        std::memcpy(&value, reinterpret_cast<const std::byte*>(this) + index * sizeof(value), sizeof(value));
        return value;
    }
    [[gnu::always_inline]] void set_piece(std::size_t index, Pieces::Piece value) {
        std::memcpy(reinterpret_cast<std::byte*>(this) + index * sizeof(value), &value, sizeof(value));
    }

    // A send or a receive has these in place of `bytes` and `signature`.
    void set_sent(Portion portion) { bytes = static_cast<std::int64_t>(portion.word()); }
    void set_room(Portion portion) { signature = portion.word(); }
    [[nodiscard]] Portion sent() const { return Portion(static_cast<std::uint64_t>(bytes)); }
    [[nodiscard]] Portion room() const { return Portion(signature); }

    // These two store whole pieces, so that the record can be copied straight away.
    [[gnu::always_inline]] void set_send(std::int32_t to, std::int32_t with_tag) {
        set_piece(2, Pieces::Piece{pair(to, with_tag), static_cast<std::uint64_t>(bytes)});
    }
    [[gnu::always_inline]] void set_receive(std::int32_t from, std::int32_t with_tag) {
        set_piece(3, Pieces::Piece{signature, pair(from, with_tag)});
    }
    static std::uint64_t pair(std::int32_t low, std::int32_t high) {
        return static_cast<std::uint32_t>(low) | std::uint64_t{static_cast<std::uint32_t>(high)} << 32U;
    }
    [[nodiscard]] std::int32_t source() const { return static_cast<std::int32_t>(extra); }
    [[nodiscard]] std::int32_t receive_tag() const { return static_cast<std::int32_t>(extra >> 32U); }
};
static_assert(sizeof(Record) == 64 && offsetof(Record, peer) == 32 && offsetof(Record, signature) == 48);

struct TextSlot {
    SlotKind kind = SlotKind::text;
    std::uint8_t length = 0;
    std::array<char, 62> text{};
};
static_assert(sizeof(TextSlot) == sizeof(Record));
inline constexpr std::size_t longest_text = 8 * sizeof(TextSlot::text);
inline constexpr std::size_t most_slots_of_call = 1 + longest_text / sizeof(TextSlot::text);

// The journal has one of these for each of the latest calls, found by the call's serial. It is all that is written
// for a call that repeats an earlier one, whose record then stands for both.
struct JournalEntry {
    std::uint32_t place = 0;                   // of the record in the ring: the low bits of the ring's count of slots
    std::uint16_t position = 0;                // the low bits, which suffice as a record is not repeated for long
    Result repeat_result = Result::succeeded;  // unless its thread is still inside it
    std::uint8_t unused = 0;
};
static_assert(sizeof(JournalEntry) == 8);

// The record that a call would have had, from the one that its entry names.
inline Record whole_record(Record named, std::uint64_t serial, const JournalEntry& entry) {
    if (named.serial == serial) return named;
    named.serial = serial;
    if (named.position != 0) named.position += static_cast<std::uint16_t>(entry.position - named.position);
    named.result = entry.repeat_result;
    return named;
}

// What a record adds to its scope's digest.
[[gnu::always_inline]] inline std::uint64_t agreement(const Record& record) {
    const std::uint64_t peer_and_tag =
        static_cast<std::uint32_t>(record.peer) | std::uint64_t{static_cast<std::uint32_t>(record.tag)} << 32U;
    const std::uint64_t call_and_bytes = static_cast<std::uint64_t>(matching_form(record.call)) << 48U ^ record.bytes;
    return mix(mix(peer_and_tag, call_and_bytes), record.signature);
}

}  // namespace rollcall::format
