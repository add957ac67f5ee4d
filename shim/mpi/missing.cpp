// Stands in for MPI-4 functions that the loaded MPI lacks.
//
// A program cannot link to one, but mpi4py refers to them weakly and takes our export to mean that they exist. It
// must get what its own substitutes would have given.
#include <limits>
#include <map>
#include <mutex>

#include "mpi/invocation.h"
#include "mpi/query.h"

namespace rollcall::mpi {
namespace {

// Not an MPI error class. mpi4py turns this value into NotImplementedError.
constexpr int unavailable = static_cast<int>(0xAAAAAAAA);

using Arrays = std::vector<std::vector<int>>;

bool fits(std::int64_t value) {
    return value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max();
}

// How many entries the send and the receive arrays have: 0 where the standard ignores them.
std::pair<int, int> array_lengths(const Abi& abi, const Invocation& call) {
    const Word comm = abi.handle(call.word('c'));
    if (comm == abi.comm_null) return {0, 0};
    int rank = 0;
    query::comm_rank(comm, &rank);
    if (call.signature.shape == Shape::neighbor) {
        int topology = Abi::undefined;
        int in = 0;
        int out = 0;
        int weighted = 0;
        query::topo_test(comm, &topology);
        if (topology == abi.topology_cart) {
            query::cartdim_get(comm, &in);
            out = in *= 2;
        } else if (topology == abi.topology_graph) {
            query::graph_neighbors_count(comm, rank, &in);
            out = in;
        } else if (topology != Abi::undefined) {
            query::dist_graph_neighbors_count(comm, &in, &out, &weighted);
        }
        return {out, in};
    }
    int inter = 0;
    int size = 0;
    query::comm_test_inter(comm, &inter);
    (inter != 0 && call.signature.shape != Shape::reduce_scatter ? query::comm_remote_size : query::comm_size)(comm,
                                                                                                               &size);
    if (call.has('r') && call.integer('r') != (inter != 0 ? abi.root : rank)) return {0, 0};
    const bool sends_in_place = call.signature.shape == Shape::exchangev && call.word('b') == abi.in_place;
    return {sends_in_place ? 0 : size, size};
}

bool narrow(const Abi& abi, const Invocation& call, Arrays& arrays) {
    for (const char letter : {'n', 'm', 'l'}) {
        if (call.has(letter) && !fits(call.count(letter))) return false;
    }
    if (!call.has('N') && !call.has('M')) return true;
    const auto [sends, receives] = array_lengths(abi, call);
    for (const char letter : {'N', 'D', 'M', 'E'}) {
        if (!call.has(letter) || call.word(letter) == 0) continue;
        const int length = letter == 'N' || letter == 'D' ? sends : receives;
        std::vector<int>& array = arrays.emplace_back(length + 1);
        for (int at = 0; at < length; ++at) {
            if (!fits(call.count(letter, at))) return false;
            array[at] = static_cast<int>(call.count(letter, at));
        }
        call.word(letter) = reinterpret_cast<Word>(array.data());
    }
    return true;
}

// MPI reads the arrays until the request ends, which it has done by the time its handle comes round again.
void keep_for_request(Word request, Arrays arrays) {
    static std::mutex mutex;
    static auto* const kept = new std::map<Word, Arrays>;
    const std::lock_guard lock(mutex);
    (*kept)[request] = std::move(arrays);
}

}  // namespace

int call_missing(Symbol& symbol, Words words, Caller caller) {
    if (symbol.signature.call == Call::Comm_idup_with_info) {
        static constinit Symbol without_info{RealFunction("MPI_Comm_idup"), signature_of<Call::Comm_idup>};
        words = {words[0], words[2], words[3]};
        return dispatch(without_info, words, caller);
    }
    if (symbol.narrow == nullptr || symbol.narrow->real.address() == nullptr) return unavailable;
    symbol.lacking.store(true, std::memory_order_relaxed);
    static const std::optional<Abi> abi = detect_abi();
    if (!abi) return unavailable;
    const Invocation call(symbol, words);
    Arrays arrays;
    bool narrowed = false;
    guarded([&] { narrowed = narrow(*abi, call, arrays); });
    if (!narrowed) return abi->err_arg;
    const int result = dispatch(*symbol.narrow, words, caller);
    if (result == 0 && !arrays.empty() && makes_request(symbol.signature.call)) {
        guarded([&] { keep_for_request(abi->handle_at(call.word(call.has('p') ? 'p' : 'q')), std::move(arrays)); });
    }
    return result;
}

}  // namespace rollcall::mpi
