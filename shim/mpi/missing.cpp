// Stands in for MPI-4 functions that the loaded MPI lacks.
//
// A program cannot link to one, but mpi4py refers to them weakly and takes our export to mean that they exist. It
// must get what its own substitutes would have given.
#include <limits>
#include <map>
#include <mutex>

#include "mpi/abi.h"
#include "mpi/creation.h"
#include "mpi/query.h"
#include "process/process.h"

namespace rollcall::mpi {
namespace {

// Not an MPI error class. mpi4py turns this value into NotImplementedError.
constexpr int unavailable = static_cast<int>(0xAAAAAAAA);

using Arrays = std::vector<std::vector<int>>;

bool fits(std::int64_t value) {
    return value >= std::numeric_limits<int>::min() && value <= std::numeric_limits<int>::max();
}

// How many entries the send and the receive arrays have: 0 where the standard ignores them.
std::pair<int, int> array_lengths(const Abi& abi, const AnyArguments& call) {
    const Word comm = abi.handle(call.get(Arg::comm));
    if (comm == abi.comm_null) return {0, 0};
    int rank = 0;
    query::comm_rank(comm, &rank);
    if (call.row.shape == Shape::neighbor) {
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
    (inter != 0 && call.row.shape != Shape::reduce_scatter ? query::comm_remote_size : query::comm_size)(comm, &size);
    if (call.row.has(Arg::root) && call.get<int>(Arg::root) != (inter != 0 ? abi.root : rank)) return {0, 0};
    const bool sends_in_place = call.row.shape == Shape::exchangev && call.get(Arg::send_buffer) == abi.in_place;
    return {sends_in_place ? 0 : size, size};
}

bool counts_fit(const AnyArguments& call) {
    const auto all_fit = [&](auto... roles) { return (fits(call.get<std::int64_t>(roles)) && ...); };
    return all_fit(Arg::count, Arg::send_count, Arg::receive_count, Arg::target_count, Arg::offset_unit);
}

bool narrow(const Abi& abi, const AnyArguments& call, Arrays& arrays) {
    const auto [sends, receives] = array_lengths(abi, call);
    for (const Arg role : {Arg::send_counts, Arg::send_offsets, Arg::receive_counts, Arg::receive_offsets}) {
        const auto* large = call.get<const std::int64_t*>(role);
        if (large == nullptr) continue;
        const int length = role == Arg::send_counts || role == Arg::send_offsets ? sends : receives;
        std::vector<int>& array = arrays.emplace_back(length + 1);
        for (int at = 0; at < length; ++at) {
            if (!fits(large[at])) return false;
            array[at] = static_cast<int>(large[at]);
        }
        call.set(role, reinterpret_cast<Word>(array.data()));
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

int call_narrowed(Symbol& symbol, Word* words, Caller caller) {
    const AnyArguments call(symbol.call, words);
    const bool has_arrays = call.row.has(Arg::send_counts) || call.row.has(Arg::receive_counts);
    if (!has_arrays && counts_fit(call)) return (*symbol.narrow)(words, caller);
    static const std::optional<Abi> abi = detect_abi();
    if (!abi) return unavailable;
    Arrays arrays;
    bool narrowed = false;
    guarded([&] { narrowed = counts_fit(call) && narrow(*abi, call, arrays); });
    if (!narrowed) return abi->err_arg;
    const int result = (*symbol.narrow)(words, caller);
    if (result == 0 && !arrays.empty() && makes_request(symbol.call)) {
        const Word request = call.get(call.row.has(Arg::new_request) ? Arg::new_request : Arg::new_persistent_request);
        guarded([&] { keep_for_request(abi->handle_at(request), std::move(arrays)); });
    }
    return result;
}

int call_missing(Symbol& symbol, Word* words, Caller caller) {
    const AnyArguments call(symbol.call, words);
    if (symbol.call == Call::Comm_idup_with_info) {
        static constinit Symbol without_info{RealFunction("MPI_Comm_idup"), Call::Comm_idup, wrap_creation};
        std::array fewer{call.get(Arg::comm), call.get(Arg::new_comm), call.get(Arg::new_request)};
        return without_info(fewer.data(), caller);
    }
    if (symbol.narrow == nullptr || symbol.narrow->real.address() == nullptr) return unavailable;
    symbol.handler = call_narrowed;
    return call_narrowed(symbol, words, caller);
}

}  // namespace rollcall::mpi
