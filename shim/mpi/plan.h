// How one call is logged, worked out from its arguments. Programs loop, so the plan is kept with the call's stack, and
// the next call from there need only confirm it. If nothing that is logged has changed, that call is a repeat.
#pragma once

#include <array>

#include "mpi/datatypes.h"
#include "mpi/peers.h"
#include "mpi/requests.h"
#include "mpi/symbol.h"
#include "paths/path_cache.h"

namespace rollcall::mpi {

class State;

struct Plan {
    format::Record record;  // but for its serial and position
    std::uint64_t epoch = 0;
    const Symbol* symbol = nullptr;
    void* function = nullptr;
    State* state = nullptr;
    Recorder* recorder = nullptr;
    format::Scope* scope = nullptr;
    std::array<Word, 7> given{};  // the arguments that it was made from
    bool has_null_buffer = false;
    Ring::Model model;  // the record as it was last logged, if calls can repeat it

    // Collectives.
    Scopes::Step step;
    Payload sent = any_payload;
    Payload received = any_payload;
    bool sides_differ = false;
    bool is_balanced = false;  // the record has a share of the scope's balance. Such a plan never lasts

    // Messages. A loop over neighbours changes these with every call, and they alone are then worked out again.
    Ends aimed_at;  // as MPI was given them
    Counters channels;
    std::uint32_t peers = 0;
    format::Portion sent_unit;  // one of the datatype
    format::Portion received_unit;

    Word* awaited = nullptr;  // where a wait lists its requests

    format::Handle request;                                // that the call makes, but for MPI's handle
    std::array<Requests::Hint, Abi::few_handles> hints{};  // for that request, or those that it waits for
};
static_assert(sizeof(Plan) <= sizeof(Memo) && std::is_trivially_copyable_v<Plan>);

// Whether the plan of a row's calls depends on this argument.
constexpr bool shapes_plan(const CallInfo& row, Arg role) {
    using enum Arg;
    const auto is = [role](auto... roles) { return ((role == roles) || ...); };
    if (is(comm, file, window)) return true;
    if (row.has(destination) || row.has(source)) return is(type, send_type, receive_type);
    if (row.has(target)) return is(type, send_type, receive_type, target_type, operation);
    if (!row.has(Trait::collective)) return false;
    if (row.shape == Shape::plain) return is(atomic, file_size, whence, assertion) || (is(offset) && row.has(whence));
    if (row.shape == Shape::uniform) return is(count, type, root, operation);
    if (row.shape == Shape::neighbor) return false;
    return is(send_count, send_type, receive_count, receive_type, root) ||
           is(row.shape == Shape::scatter ? receive_buffer : send_buffer);
}

// What an array or a string holds may change, though the argument does not.
constexpr bool has_lasting_plan(const CallInfo& row) {
    return row.shape == Shape::neighbor ||
           !(row.has(Arg::send_counts) || row.has(Arg::receive_counts) || row.has(Arg::representation));
}

// Whether a row's calls can be logged as repeats. Those on files and windows are each looked at, and polls seldom
// logged.
constexpr bool can_repeat(const CallInfo& row) {
    const bool waits = row.shape == Shape::wait_all || row.shape == Shape::wait_any;
    const bool communicates = row.has(Arg::comm) && row.shape != Shape::local;
    return has_lasting_plan(row) && (waits || communicates) && !row.has(Trait::polls);
}

template <Call which>
[[gnu::always_inline]] inline bool has_null_buffer(const Arguments<which>& call) {
    const auto is_null = [&](typename Arguments<which>::Role role) { return !usually(call.word(role) != 0); };
    bool found = false;
    if constexpr (info(which).has(Arg::buffer)) found = is_null(Arg::buffer);
    if constexpr (info(which).has(Arg::send_buffer)) found = found || is_null(Arg::send_buffer);
    if constexpr (info(which).has(Arg::receive_buffer)) found = found || is_null(Arg::receive_buffer);
    return found;
}

// Calls `visit(slot, value)` for each argument that shapes the plan. Of a buffer, only MPI_IN_PLACE matters.
template <Call which, std::size_t place = 0, std::size_t slot = 0, class Visit>
[[gnu::always_inline]] inline bool all_given(const Word* words, const Abi& abi, Visit visit) {
    constexpr const CallInfo& row = info(which);
    if constexpr (place == row.parameters.size()) {
        return true;
    } else if constexpr (!shapes_plan(row, row.parameters[place])) {
        return all_given<which, place + 1, slot>(words, abi, visit);
    } else {
        constexpr bool is_buffer =
            row.parameters[place] == Arg::send_buffer || row.parameters[place] == Arg::receive_buffer;
        return visit(std::integral_constant<std::size_t, slot>(),
                     is_buffer ? Word{words[place] == abi.in_place} : words[place]) &&
               all_given<which, place + 1, slot + 1>(words, abi, visit);
    }
}

}  // namespace rollcall::mpi
