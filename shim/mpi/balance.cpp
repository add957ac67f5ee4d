// Works out one rank's share of a v-collective's balance.
#include "mpi/balance.h"

namespace rollcall::mpi {

std::optional<std::uint64_t> balance(Held& held, State& state, const format::Scope& scope, const Exchange& exchange) {
    const int self = scope.members.self;
    const int root = exchange.root;
    bool known = true;
    const auto bytes = [&](const Spread& side, int rank) -> std::uint64_t {
        const std::int64_t elements = side.has_types && side.type == 0 ? 0 : side.count_for(rank);
        if (elements == 0) return 0;
        const Word type = side.has_types ? state.abi.handle_at(side.type, rank) : state.abi.handle(side.type);
        const std::int64_t size = state.datatypes.payload(held, elements, type).bytes;
        known = known && size != format::any_bytes;
        return size;
    };

    const bool all_to_all = exchange.shape == Shape::exchangev;
    const bool gathers = exchange.shape == Shape::gatherv;
    const bool to_root_only = !all_to_all && self != root;
    std::uint64_t total = 0;
    for (int rank = to_root_only ? root : 0; rank < (to_root_only ? root + 1 : scope.members.size); ++rank) {
        if (rank == self && exchange.in_place) continue;
        if (all_to_all && exchange.in_place) {
            total += mix(self, rank) * bytes(exchange.received, exchange.sent.has_counts ? rank : self);
        } else if (all_to_all || (gathers ? rank : self) == root) {
            total += mix(self, rank) * bytes(exchange.sent, rank);
        }
        if (all_to_all || (gathers ? self : rank) == root) total -= mix(rank, self) * bytes(exchange.received, rank);
    }
    return known ? std::optional(total) : std::nullopt;
}

}  // namespace rollcall::mpi
