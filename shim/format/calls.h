// Numbers the rows of the call tables and answers questions about a call.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/hdf5_calls.h"
#include "format/mpi_calls.h"

namespace rollcall {

// How a call behaves. Calls of one shape share one wrapper body, and the rules treat them alike.
enum class Shape : std::uint8_t {
    unknown,
    // MPI collectives
    plain,    // no data that must agree
    uniform,  // one count and type on every rank
    reduce_scatter,
    gather,
    scatter,
    exchange,
    gatherv,
    scatterv,
    exchangev,
    neighbor,
    // MPI scopes
    duplicate,
    derive,  // a communicator over some or all of the parent's ranks
    bridge,  // an intercommunicator, whose other side has another parent
    from_group,
    file_open,
    window_create,
    release,  // frees a scope without waiting for anyone
    close,
    // MPI windows
    lock,
    unlock,
    flush,
    post,
    access,
    complete,
    window_wait,
    // MPI messages and requests
    local,  // waits for no other rank that the logs could name
    message,
    buffered,
    probe,
    wait_all,
    wait_any,
    test_some,
    inspect,
    start,
    request_free,
    cancel,
    // MPI's lifetime
    init,
    finalize,
    abort,
    session_init,
    session_finalize,
    type_free,
    // HDF5
    h5_file_open,
    h5_file_delete,
    h5_reopen,
    h5_flush,
    h5_create,
    h5_commit,
    h5_change,
    h5_open,
    h5_inquire,
    h5_iterate,
    h5_read,
    h5_write,
    h5_close,
    h5_file_id,
    h5_set_communicator,
    h5_copy_list,
    h5_library_open,
    h5_library_close,
};

#define ROLLCALL_MPI_FAMILIES(F)     \
    F(1, ROLLCALL_MPI_COLLECTIVES)   \
    F(2, ROLLCALL_MPI_COMMUNICATORS) \
    F(3, ROLLCALL_MPI_FILES)         \
    F(4, ROLLCALL_MPI_WINDOWS) F(5, ROLLCALL_MPI_MESSAGES) F(6, ROLLCALL_MPI_REQUESTS) F(7, ROLLCALL_MPI_LIFECYCLE)

inline constexpr int family_size = 128;
inline constexpr int first_hdf5_call = 8 * family_size;
inline constexpr int call_limit = 12 * family_size;

enum class Call : std::uint16_t {
    none,
#define ROLLCALL_ROW(name, ...) name,
#define ROLLCALL_FAMILY(number, rows) family_##number = (number) * family_size, rows(ROLLCALL_ROW, ROLLCALL_ROW)
    ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY) family_hdf5 = first_hdf5_call,
    ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)
#undef ROLLCALL_FAMILY
#undef ROLLCALL_ROW
};

struct CallInfo {
    std::string_view name = "an unknown call";
    std::string_view arguments = "";
    Shape shape = Shape::unknown;
    // The first row with this name. It stands for all of them in the log.
    Call operation = Call::none;

    // Where the argument with this letter is, or -1.
    [[nodiscard]] constexpr int at(char letter) const { return static_cast<int>(arguments.find(letter)); }
    [[nodiscard]] constexpr bool has(char letter) const { return at(letter) >= 0; }
};

inline constexpr std::array<CallInfo, call_limit> call_table = [] {
    std::array<CallInfo, call_limit> table{};
    table.fill(CallInfo{});
    const auto add = [&table](Call call, std::string_view name, Shape shape, std::string_view arguments) {
        auto first = static_cast<std::size_t>(call);
        for (std::size_t row = first_hdf5_call; row < first; ++row) {
            if (table[row].name == name) first = row;
        }
        table[static_cast<std::size_t>(call)] = {name, arguments, shape, static_cast<Call>(first)};
    };
#define ROLLCALL_ROW(name, count, shape, arguments)  \
    static_assert(sizeof(arguments) == (count) + 1); \
    add(Call::name, "MPI_" #name, Shape::shape, arguments);
#define ROLLCALL_FAMILY(number, rows) rows(ROLLCALL_ROW, ROLLCALL_ROW)
    ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY)
#undef ROLLCALL_FAMILY
#undef ROLLCALL_ROW
#define ROLLCALL_ROW(symbol, count, operation, shape, arguments) \
    static_assert(sizeof(arguments) == (count) + 1);             \
    add(Call::symbol, #operation, Shape::shape, arguments);
    ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)
#undef ROLLCALL_ROW
    return table;
}();

// Safe for any number that a damaged log may hold.
constexpr const CallInfo& info(Call call) {
    const auto row = static_cast<std::size_t>(call);
    return call_table[row < call_table.size() ? row : 0];
}

constexpr bool is_hdf5(Call call) { return static_cast<int>(call) >= first_hdf5_call; }

// Whether the call returns before its work is done, leaving a request.
constexpr bool makes_request(Call call) { return !is_hdf5(call) && (info(call).has('q') || info(call).has('p')); }

// MPI_Bcast for MPI_Ibcast and MPI_Bcast_init, and so on. Any other call is its own blocking form.
constexpr Call blocking_form(Call call) {
    const int row = static_cast<int>(call) - static_cast<int>(Call::Barrier);
    return row >= 0 && row < family_size - 1 ? static_cast<Call>(static_cast<int>(call) - row % 3) : call;
}

// The call that stands for this one when ranks are compared. Every MPI lets collective I/O at an explicit offset meet
// the same at the file pointer, and PnetCDF relies on that for a rank with nothing to write.
constexpr Call matching_form(Call call) {
    switch (call) {
        case Call::File_read_at_all:
            return Call::File_read_all;
        case Call::File_write_at_all:
            return Call::File_write_all;
        default:
            return call;
    }
}

// Whether the call only asks if something has happened.
constexpr bool is_poll(Call call) { return info(call).has('?') || info(call).shape == Shape::test_some; }

}  // namespace rollcall
