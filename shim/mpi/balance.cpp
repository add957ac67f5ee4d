// Works out one rank's share of a collective's balance.
#include "mpi/balance.h"

#include <string>
#include <vector>

#include "mpi/query.h"

namespace rollcall::mpi {
namespace {

constinit thread_local format::Text<160> sizes_in_words;

// In the order of a neighbourhood collective's counts. MPI_PROC_NULL has a place too.
struct Neighbors {
    std::vector<int> sources;
    std::vector<int> destinations;
};

Neighbors neighbors_of(const Abi& abi, Word comm, int self) {
    Neighbors found;
    int topology = Abi::undefined;
    int count = 0;
    query::topo_test(comm, &topology);
    if (topology == abi.topology_cart) {
        query::cartdim_get(comm, &count);
        for (int dimension = 0; dimension < count; ++dimension) {
            int below = abi.proc_null;
            int above = abi.proc_null;
            query::cart_shift(comm, dimension, 1, &below, &above);
            found.sources.insert(found.sources.end(), {below, above});
        }
        found.destinations = found.sources;
    } else if (topology == abi.topology_graph) {
        query::graph_neighbors_count(comm, self, &count);
        found.sources.resize(count);
        if (count > 0) query::graph_neighbors(comm, self, count, found.sources.data());
        found.destinations = found.sources;
    } else if (topology != Abi::undefined) {
        int outgoing = 0;
        int weighted = 0;
        query::dist_graph_neighbors_count(comm, &count, &outgoing, &weighted);
        // MPI takes no null array, even for no neighbours.
        found = {std::vector<int>(count + 1), std::vector<int>(outgoing + 1)};
        Neighbors weights = found;
        query::dist_graph_neighbors(comm, count, found.sources.data(), weights.sources.data(), outgoing,
                                    found.destinations.data(), weights.destinations.data());
        found.sources.pop_back();
        found.destinations.pop_back();
    }
    return found;
}

// The first few sizes in one direction.
class SizeList {
  public:
    void add(std::int64_t bytes) {
        if (count_ < sizes_.size()) sizes_[count_] = bytes;
        is_uniform_ = is_uniform_ && bytes == sizes_[0];
        ++count_;
    }
    [[nodiscard]] std::string words(const std::string& verb) const {
        if (count_ == 0) return "";
        std::string text = verb;
        for (std::size_t at = 0; at < (is_uniform_ ? 1 : std::min(count_, sizes_.size())); ++at)
            text += (at == 0 ? " " : ", ") + std::to_string(sizes_[at]);
        if (is_uniform_) return text + (count_ > 1 ? " bytes each" : " bytes");
        return text + (count_ > sizes_.size() ? ", ... bytes" : " bytes");
    }

  private:
    std::array<std::int64_t, 6> sizes_{};
    std::size_t count_ = 0;
    bool is_uniform_ = true;
};

// Peers are positions in the scope's members, and `at` is a place in the call's arrays.
class Share {
  public:
    Share(Held& held, State& state, format::Scope& scope)
        : held_(held), state_(state), scope_(scope), is_early_(is_early(scope)) {}

    [[gnu::always_inline]] void send(int to, const Spread& side, int at) {
        total_ += term(mix(scope_.members.self, to), side, at, sent_);
    }
    [[gnu::always_inline]] void expect(int from, const Spread& side, int at) {
        total_ -= term(mix(from, scope_.members.self), side, at, expected_);
    }

    [[nodiscard]] std::uint64_t finish() const {
        sizes_in_words.bytes[0] = '\0';
        if (!is_early_) return total_;
        guarded([&] {
            const std::string sends = sent_.words("sends");
            const std::string expects = expected_.words("expects");
            sizes_in_words.assign(sends + (sends.empty() || expects.empty() ? "" : "; ") + expects);
        });
        return total_;
    }

  private:
    [[gnu::always_inline]] std::uint64_t term(std::uint64_t pair, const Spread& side, int at, SizeList& list) {
        const std::int64_t elements = side.has_types && side.type == 0 ? 0 : side.count_for(at);
        Payload payload;
        if (elements != 0) {
            const Word type = side.has_types ? state_.abi.handle_at(side.type, at) : state_.abi.handle(side.type);
            payload = state_.datatypes.payload(held_, elements, type);
        }
        if (is_early_) list.add(payload.bytes);
        if (payload.signature == format::any_signature) [[unlikely]] {
            scope_.flags |= payload.bytes == format::any_bytes ? format::Scope::loose : format::Scope::untyped;
        }
        return (pair | 1U) * (payload.bytes + (payload.signature << format::balance_size_bits));
    }

    Held& held_;
    State& state_;
    format::Scope& scope_;
    bool is_early_;
    std::uint64_t total_ = 0;
    SizeList sent_;
    SizeList expected_;
};

void add_neighbors(Share& share, const Neighbors& neighbors, const Exchange& exchange) {
    for (int at = 0; at < std::ssize(neighbors.destinations); ++at) {
        if (neighbors.destinations[at] >= 0) share.send(neighbors.destinations[at], exchange.sent, at);
    }
    for (int at = 0; at < std::ssize(neighbors.sources); ++at) {
        if (neighbors.sources[at] >= 0) share.expect(neighbors.sources[at], exchange.received, at);
    }
}

void add_members(Share& share, const format::Members& members, const Exchange& exchange) {
    const int self = members.self;
    const bool gathers = exchange.shape == Shape::gatherv;
    const bool scatters = exchange.shape == Shape::scatterv;
    if ((gathers || scatters) && self != exchange.root) {
        return gathers ? share.send(exchange.root, exchange.sent, 0)
                       : share.expect(exchange.root, exchange.received, 0);
    }
    // On an intercommunicator, the arrays are over the other group.
    const bool is_first = self < members.second_group;
    const int first = is_first ? members.second_group : 0;
    const int end = is_first || members.second_group == 0 ? members.size : members.second_group;
    const bool in_place = exchange.in_place && members.second_group == 0;
    for (int peer = first; peer < end; ++peer) {
        if (peer == self && in_place) continue;
        if (!scatters) share.expect(peer, exchange.received, peer - first);
        if (gathers) {
            if (peer == self) share.send(self, exchange.sent, 0);
        } else if (in_place && !scatters) {
            share.send(peer, exchange.received, exchange.sent.has_counts ? peer : self);
        } else {
            share.send(peer, exchange.sent, peer - first);
            if (scatters && peer == self) share.expect(self, exchange.received, 0);
        }
    }
}

}  // namespace

std::uint64_t balance(Held& held, State& state, format::Scope& scope, const Exchange& exchange) {
    Share share(held, state, scope);
    if (exchange.shape == Shape::neighbor) {
        const Neighbors neighbors = held.without_lock([&] {
            Neighbors found;
            guarded([&] { found = neighbors_of(state.abi, exchange.comm, scope.members.self); });
            return found;
        });
        add_neighbors(share, neighbors, exchange);
    } else {
        add_members(share, scope.members, exchange);
    }
    return share.finish();
}

std::string_view balanced_sizes() { return sizes_in_words.view(); }

}  // namespace rollcall::mpi
