// Numbers the rows of the call tables and answers questions about a call.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "format/hdf5_calls.h"
#include "format/mpi_calls.h"
#include "format/netcdf_calls.h"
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

// netCDF has a thousand functions, most of which differ only in a type. So each row has a number for every type.
enum class NetcdfRow : std::uint8_t {
#define ROLLCALL_ROW(forms, name, tail, ...) name##tail,
    ROLLCALL_NETCDF_CALLS(ROLLCALL_ROW) limit
#undef ROLLCALL_ROW
};
#define ROLLCALL_FORM(type, ...) of_##type,
enum class Suffix : std::uint8_t { none, ROLLCALL_NC_TYPES(ROLLCALL_FORM) };
#undef ROLLCALL_FORM

inline constexpr std::size_t first_netcdf_call = 4096;
inline constexpr std::size_t forms_of_a_row = 16;
inline constexpr auto netcdf_rows = static_cast<std::size_t>(NetcdfRow::limit);

#define ROLLCALL_FORM(type, ...) "_" #type,
inline constexpr std::array<const char*, forms_of_a_row> suffix_names{"", ROLLCALL_NC_TYPES(ROLLCALL_FORM) ""};
#undef ROLLCALL_FORM

constexpr Call netcdf_call(NetcdfRow row, Suffix suffix = Suffix::none) {
    return static_cast<Call>(first_netcdf_call + static_cast<std::size_t>(row) * forms_of_a_row +
                             static_cast<std::size_t>(suffix));
}
constexpr bool is_netcdf(Call call) {
    return static_cast<std::size_t>(call) - first_netcdf_call < netcdf_rows * forms_of_a_row;
}
constexpr Suffix suffix_of(Call call) {
    return is_netcdf(call) ? static_cast<Suffix>(static_cast<std::size_t>(call) % forms_of_a_row) : Suffix::none;
}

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
#define ROLLCALL_ROW(forms, name, tail, shape, traits, ...) \
    add(NetcdfRow::name##tail, {#name #tail, Api::netcdf, Shape::shape, traits, {__VA_ARGS__}});
        ROLLCALL_NETCDF_CALLS(ROLLCALL_ROW)
#undef ROLLCALL_ROW
    }

    std::array<CallInfo, static_cast<std::size_t>(Call::limit)> rows{};
    std::array<CallInfo, netcdf_rows> netcdf{};

  private:
    constexpr void add(NetcdfRow which, CallInfo row) {
        const auto number = static_cast<std::size_t>(which);
        if (row.name.starts_with("ncmpi_")) row.api = Api::pnetcdf;
        row.operation = row.has(Trait::variant) ? netcdf[number - 1].operation : netcdf_call(which);
        row.blocking_form = row.operation;
        netcdf[number] = row;
    }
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
    if (row < detail::call_table.rows.size()) return detail::call_table.rows[row];
    return is_netcdf(call) ? detail::call_table.netcdf[(row - first_netcdf_call) / forms_of_a_row]
                           : detail::call_table.rows[0];
}

constexpr bool is_hdf5(Call call) { return info(call).api == Api::hdf5; }
// A call of a library that does its work on files through calls of MPI's.
constexpr bool is_above_mpi(Call call) { return is_hdf5(call) || is_netcdf(call); }
constexpr bool is_poll(Call call) { return info(call).has(Trait::polls); }
constexpr Call blocking_form(Call call) { return info(call).blocking_form; }

// Whether the call returns before its work is done, leaving a request.
constexpr bool makes_request(Call call) {
    return info(call).has(Arg::new_request) || info(call).has(Arg::new_persistent_request);
}

// Ranks may give their data in different types, and select it in different ways.
constexpr Call matching_netcdf_form(Call call) {
    switch (info(call).shape) {
        case Shape::nc_write:
            return netcdf_call(NetcdfRow::nc_put_var);
        case Shape::nc_read:
            return netcdf_call(NetcdfRow::nc_get_var);
        case Shape::nc_attribute:
            return netcdf_call(NetcdfRow::nc_put_att);
        default:
            return call;
    }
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
            return is_netcdf(call) ? matching_netcdf_form(call) : call;
    }
}

}  // namespace rollcall
