// A library that prints the ABI table which rollcall picks for the MPI that is loaded, one constant a line.
#include <cstdio>
#include <string>

#include "mpi/abi.h"

extern "C" void print_abi() {
    const rollcall::mpi::Abi abi = rollcall::mpi::detect_abi().value();
    const auto print = [](std::string_view name, auto value) {
        std::printf("%.*s=%lld\n", static_cast<int>(name.size()), name.data(), static_cast<long long>(value));
    };
    print("sizeof(MPI_Comm)", abi.handle_size);
    print("MPI_COMM_WORLD", abi.world);
    print("MPI_COMM_SELF", abi.self);
    print("MPI_COMM_NULL", abi.comm_null);
    print("MPI_REQUEST_NULL", abi.request_null);
    print("MPI_DATATYPE_NULL", abi.type_null);
    for (std::size_t op = 0; op < abi.reductions.size(); ++op) {
        print(rollcall::format::reduction_names[op], abi.reductions[op]);
    }
    print("MPI_IN_PLACE", abi.in_place);
    print("MPI_STATUS_IGNORE", abi.status_ignore);
    print("MPI_STATUSES_IGNORE", abi.status_ignore);
    print("MPI_ANY_SOURCE", abi.any_source);
    print("MPI_PROC_NULL", abi.proc_null);
    print("MPI_ROOT", abi.root);
    print("sizeof(MPI_Status)", abi.status_size);
    print("offsetof(MPI_Status, MPI_SOURCE)", abi.status_source);
    print("offsetof(MPI_Status, MPI_TAG)", abi.status_tag);
    print("MPI_LOCK_EXCLUSIVE", abi.lock_exclusive);
    print("MPI_MODE_NOCHECK", abi.mode_nocheck);
    print("MPI_MODE_NOPRECEDE", abi.mode_noprecede);
    print("MPI_MODE_NOSUCCEED", abi.mode_nosucceed);
    for (std::size_t bit = 0; bit < abi.file_modes.size(); ++bit) {
        print("MPI_MODE_" + std::string(rollcall::mpi::file_mode_names[bit]), abi.file_modes[bit]);
    }
    print("MPI_CART", abi.topology_cart);
    print("MPI_GRAPH", abi.topology_graph);
    print("MPI_ERR_ARG", abi.err_arg);
    print("MPI_OP_NULL", abi.op_null);
    print("MPI_GROUP_NULL", abi.group_null);
    print("MPI_WIN_NULL", abi.window_null);
    print("MPI_LOCK_SHARED", abi.lock_exclusive + 1);
    print("MPI_TAG_UB", abi.tag_ub_key);
    print("MPI_ORDER_C", abi.order_c);
    print("MPI_THREAD_FUNNELED", abi.thread_funneled);
    const int* combiner = abi.combiners.data();
    for (const char* name : {"DUP", "CONTIGUOUS", "VECTOR", "HVECTOR", "INDEXED", "HINDEXED", "INDEXED_BLOCK",
                             "HINDEXED_BLOCK", "STRUCT", "SUBARRAY", "RESIZED"}) {
        print(std::string("MPI_COMBINER_") + name, *combiner++);
    }
    print("MPI_ANY_TAG", abi.any_tag);
    print("MPI_UNDEFINED", abi.undefined);
    print("MPI_THREAD_MULTIPLE", abi.thread_multiple);
    std::fflush(stdout);
}
