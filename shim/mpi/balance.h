// The sizes in a collective whose counts differ from rank to rank.
#pragma once

#include <string_view>

#include "mpi/state.h"

namespace rollcall::mpi {

// What a rank sends or receives: one count or an array of them, and likewise the type.
struct Spread {
    Word count = 0;
    Word type = 0;
    bool has_counts = false;
    bool has_types = false;
    bool large = false;

    [[nodiscard]] std::int64_t count_for(int rank) const {
        if (!has_counts) return large ? static_cast<std::int64_t>(count) : static_cast<int>(count);
        if (count == 0) return 0;
        return large ? reinterpret_cast<const std::int64_t*>(count)[rank] : reinterpret_cast<const int*>(count)[rank];
    }
};

struct Exchange {
    Shape shape = Shape::exchangev;
    Word comm = 0;
    std::int32_t root = format::no_peer;
    bool in_place = false;
    Spread sent;
    Spread received;
};

// A scope's first collectives get a closer look than a repeated call can pay for. Its members agree on which they are.
inline bool is_early(const format::Scope& scope) {
    constexpr std::uint64_t early_collectives = 1024;
    return scope.digest.count < early_collectives;
}

// Each pair of ranks has a size of its own. Every rank adds what it sends and subtracts what it expects, weighted by
// the pair, so the ranks' shares cancel exactly when every pair matches. Flags the scope if a size or type is not
// known.
std::uint64_t balance(Held& held, State& state, format::Scope& scope, const Exchange& exchange);

// The sizes that this thread's last `balance` found, in words. Empty unless that call was an early one.
std::string_view balanced_sizes();

}  // namespace rollcall::mpi
