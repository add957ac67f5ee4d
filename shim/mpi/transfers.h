// Reads the arguments of a put, a get or an atomic call.
#pragma once

#include "mpi/state.h"

namespace rollcall::mpi {

// MPI_NO_OP is the last of the reductions.
[[gnu::always_inline]] inline bool is_no_op(const Abi& abi, Word operation) {
    return abi.handle(operation) == abi.reductions.back();
}

template <Call which>
[[gnu::always_inline]] inline Transfer transfer_of(const Arguments<which>& call, const Abi& abi, bool large,
                                                   format::PathIndex path) {
    using enum format::AccessMode;
    using Role = typename Arguments<which>::Role;
    constexpr const CallInfo& row = info(which);
    const auto data = [&](Role count, Role type) {
        return CountAndType{large ? static_cast<std::int64_t>(call.word(count)) : call.integer(count),
                            abi.handle(call.word(type))};
    };
    Transfer transfer{.at = {which, path},
                      .mode = row.has(Arg::send_buffer) ? write : read,
                      .target = call.integer(Arg::target),
                      .displacement = static_cast<std::int64_t>(call.word(Arg::target_offset))};
    if constexpr (row.has(Arg::operation)) {
        transfer.mode = is_no_op(abi, call.word(Arg::operation)) ? atomic_read : atomic_write;
    } else if constexpr (row.has(Arg::compare_buffer)) {
        transfer.mode = atomic_write;
    }
    if constexpr (row.has(Arg::type)) {
        transfer.at_origin = transfer.at_target = {1, abi.handle(call.word(Arg::type))};
    } else {
        transfer.at_target = data(Arg::target_count, Arg::target_type);
        if constexpr (row.has(Arg::send_count)) transfer.at_origin = data(Arg::send_count, Arg::send_type);
        if constexpr (row.has(Arg::receive_count)) {
            if (transfer.mode != atomic_write) transfer.at_origin = data(Arg::receive_count, Arg::receive_type);
        }
    }
    return transfer;
}

void note_transfer(State& state, const format::Scope* window, const Transfer& transfer) noexcept;

}  // namespace rollcall::mpi
