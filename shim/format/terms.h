// The values that a log's fields may hold. The recorder, the log and the report's model all speak in these terms.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/calls.h"
#include "format/hash.h"

namespace rollcall::format {

// Tells one process's scopes apart; 0 is "none, or not tracked". A number comes round again after 2^32 scopes.
enum class ScopeNumber : std::uint32_t { none };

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
    netcdf_file,
};

enum class HandleKind : std::uint8_t { unused, request, lock, epoch, access_list };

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
    own_signature,   // a rank's send and receive arguments do not match each other
    early_hdf5,      // HDF5 started before MPI
    slow,            // value: milliseconds
    netcdf_refused,  // text: the message, and the variable or attribute; value: the status
    exit_asked,      // Python made a SystemExit
    test_began,      // text: the test, or none once it is over; value: orders it among these two kinds
    test_left,       // text: the test, "failed" or "skipped", and the message; origin: where it was raised
    // text: the file, the dataset, the offset if it is negative, and the library's message; value: MPI's count
    failed_write,
    short_write,  // text: the same, with the bytes that were asked for; value: those written, or negative
    quiet_write,  // as `failed_write`, in a flush or close, or with HDF5's printing of errors turned off
    handling,     // as `exception`, but seen just before a call from a new line; it has the serial of the call before
};

// What the `other` call is, and any sizes, follows each.
enum class LapseKind : std::uint8_t {
    unused,
    // Epochs.
    no_epoch,              // ended the last one
    target_outside_epoch,  // the lock or the start, which is for other targets
    needs_lock,            // the start, or else the last synchronisation
    epochs_overlap,        // opened the first
    epoch_not_open,        // a lock that is held instead
    freed_in_epoch,        // opened it
    transfer_unfenced,     // the transfer
    sides_differ,          // none; the bytes at the origin and at the target
    // Buffers. An input is what a call reads, and an output what it writes.
    buffer_changed,         // completed the call; the buffer's bytes
    buffer_unmapped,        // the same
    writes_pending_input,   // is pending; the bytes that they share
    writes_pending_output,  // the same
    reads_pending_output,   // the same
    input_overlaps_output,  // none; the bytes that they share
    output_overlaps_itself,
    // Requests.
    started_twice,  // made the request
    receive_freed,  // the same
    // No fault of the program's: a table was full.
    too_many_targets,
    too_many_buffers,
};

// What a one-sided call does to its target's window. An exposure is no access, but one origin's share of a post.
enum class AccessMode : std::uint8_t { unused, read, write, atomic_read, atomic_write, exposure };

// Which accesses of other origins may be under way beside one, and what its `epoch` is.
enum class Concurrency : std::uint8_t {
    none,     // none that is known
    fence,    // those after as many fences
    start,    // those that meet the same post; `epoch` counts the starts, or the posts, between the two ranks
    barrier,  // those under shared locks whose origins have heard from nobody since the same barrier
};

enum class Stage : std::uint8_t {
    no_mpi,
    starting,
    running,
    finalizing,  // callbacks may still make calls
    committed,   // inside MPI_Finalize, past the callbacks
    finalized,
};

enum class Result : std::uint8_t { not_returned, succeeded, failed };

// Peers are positions in a scope's member list. MPI's special values differ by ABI, so the log has its own.
inline constexpr std::int32_t no_peer = -1;
inline constexpr std::int32_t any_peer = -2;  // MPI_ANY_SOURCE; every target; a root that this rank cannot name
inline constexpr std::int32_t cancelled_peer = -3;
inline constexpr std::int32_t any_tag = -1;
inline constexpr std::int32_t other_tags = -2;  // a channel that counts every tag without one of its own
inline constexpr std::int32_t post_tag = -3;    // MPI_Win_post and MPI_Win_complete are counted as messages
inline constexpr std::int32_t complete_tag = -4;
inline constexpr std::int64_t any_bytes = -1;
inline constexpr std::uint64_t any_signature = ~std::uint64_t{0};

// Reductions in the order of a record's tag, from 1. Any other operation is 0.
inline constexpr std::array<std::string_view, 14> reduction_names{
    "MPI_MAX", "MPI_MIN",  "MPI_SUM",  "MPI_PROD",   "MPI_LAND",   "MPI_BAND",    "MPI_LOR",
    "MPI_BOR", "MPI_LXOR", "MPI_BXOR", "MPI_MINLOC", "MPI_MAXLOC", "MPI_REPLACE", "MPI_NO_OP"};

// Bits of a record's tag for MPI_Win_fence, and its values for MPI_Win_lock.
inline constexpr std::int32_t fence_no_precede = 1;
inline constexpr std::int32_t fence_no_succeed = 2;
inline constexpr std::int32_t lock_shared = 0;
inline constexpr std::int32_t lock_exclusive = 1;
inline constexpr std::int32_t lock_unchecked = 2;

// HDF5 text is the object's name, then "key=value" fields.
inline constexpr char field_separator = '\x1f';
// Of the loops that the archive recognises.
inline constexpr std::uint16_t longest_period = 1023;

// The number that stands for a type signature (mpi/signature.h), here for data with one kind of element. A log of
// format 1 has the sum of the elements' weights in its place.
enum class Element : std::uint8_t { integer, real };
inline constexpr std::uint64_t signature_prime = (std::uint64_t{1} << 61U) - 1;
constexpr std::uint64_t weight(Element element, std::uint64_t size) {
    return mix(static_cast<std::uint64_t>(element) + 1, size);
}
constexpr std::uint64_t signature_of(Element element, std::uint64_t size) {
    return weight(element, size) % signature_prime;
}
// The low bits of a scope's balance depend only on sizes, and the others on types too.
inline constexpr unsigned balance_size_bits = 32;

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
