// Numbers the rows of the call tables and answers questions about a call.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/hdf5_calls.h"
#include "format/mpi_calls.h"
#include "format/row.h"

namespace rollcall {

// Each family of rows has a range of numbers to itself, so that it can grow without moving the others.
enum class Call : std::uint16_t {
    none,
#define ROLLCALL_ROW(name, ...) name,
#define ROLLCALL_FAMILY(first, rows) family_##first = (first), rows(ROLLCALL_ROW, ROLLCALL_ROW)
    ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY) family_hdf5 = 1024,
    ROLLCALL_HDF5_CALLS(ROLLCALL_ROW) limit
#undef ROLLCALL_FAMILY
#undef ROLLCALL_ROW
};

struct CallInfo {
    std::string_view name = "an unknown call";
    Api api = Api::none;
    Shape shape = Shape::unknown;
    Trait traits = Trait::returns_at_once;
    Parameters parameters;
    // The first row with this name. It stands for all of them in the log.
    Call operation = Call::none;
    // MPI_Bcast for MPI_Ibcast and MPI_Bcast_init. Any other call is its own.
    Call blocking_form = Call::none;

    [[nodiscard]] constexpr bool has(Arg role) const { return parameters.place_of(role) != parameters.size(); }
    [[nodiscard]] constexpr bool has(Trait trait) const { return (traits | trait) == traits; }
};

namespace detail {

class CallTable {
  public:
    constexpr CallTable() {
        using enum Arg;
        using enum Trait;
        rows.fill(CallInfo{});
#define ROLLCALL_ROW(call, shape, traits, ...) \
    add(Call::call, {"MPI_" #call, Api::mpi, Shape::shape, traits, {__VA_ARGS__}, Call::call});
#define ROLLCALL_FAMILY(first, rows) rows(ROLLCALL_ROW, ROLLCALL_ROW)
        ROLLCALL_MPI_FAMILIES(ROLLCALL_FAMILY)
#undef ROLLCALL_FAMILY
#undef ROLLCALL_ROW
#define ROLLCALL_ROW(call, operation, shape, traits, ...) \
    add(Call::call, {#operation, Api::hdf5, Shape::shape, traits, {__VA_ARGS__}, first_named(#operation, Call::call)});
        ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)
#undef ROLLCALL_ROW
    }

    std::array<CallInfo, static_cast<std::size_t>(Call::limit)> rows{};

  private:
    constexpr void add(Call call, CallInfo row) {
        const auto number = static_cast<std::size_t>(call);
        row.blocking_form = row.has(Trait::variant) ? rows[number - 1].blocking_form : call;
        rows[number] = row;
    }
    [[nodiscard]] constexpr Call first_named(std::string_view name, Call latest) const {
        auto first = latest;
        for (auto row = static_cast<std::size_t>(latest) - 1; rows[row].api != Api::none; --row) {
            if (rows[row].name == name) first = static_cast<Call>(row);
        }
        return first;
    }
};

inline constexpr CallTable call_table;

}  // namespace detail

// Safe for any number that a damaged or a later log may hold.
constexpr const CallInfo& info(Call call) {
    const auto row = static_cast<std::size_t>(call);
    return detail::call_table.rows[row < detail::call_table.rows.size() ? row : 0];
}

constexpr bool is_hdf5(Call call) { return info(call).api == Api::hdf5; }
constexpr bool is_poll(Call call) { return info(call).has(Trait::polls); }
constexpr Call blocking_form(Call call) { return info(call).blocking_form; }

// Whether the call returns before its work is done, leaving a request.
constexpr bool makes_request(Call call) {
    return info(call).has(Arg::new_request) || info(call).has(Arg::new_persistent_request);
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

}  // namespace rollcall
