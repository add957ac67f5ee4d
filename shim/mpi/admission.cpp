// Tells the program's calls, its callbacks', HDF5's and netCDF's from those that MPI and other tools make for
// themselves.
#include "mpi/admission.h"

namespace rollcall::mpi {
namespace {

// A callback that ends in an MPI call may jump to it, and then MPI seems to be the caller. But MPI calls itself by
// name, and by the profiling names; it reaches a callback through a pointer.
bool ends_a_callback(const Symbol& symbol, Caller caller) {
    const auto* after = reinterpret_cast<const std::uint8_t*>(caller.return_address());
    const bool by_name = after[-5] == 0xe8 || (after[-6] == 0xff && after[-5] == 0x15);
    return !by_name && symbol.real.name()[0] != 'P';
}

bool is_programs_own(const Symbol& symbol, Caller caller, const Stack& stack, const format::Record* around) {
    if (stack.caller == Origin::rollcall) return false;
    if (stack.caller == Origin::mpi && !ends_a_callback(symbol, caller)) return false;
    // Straight inside another MPI call, it comes from a profiling tool that is passing that one on.
    return around == nullptr || is_above_mpi(around->call) || stack.nesting == Stack::Nesting::callback;
}

}  // namespace

Admission admit(Symbol& symbol, Caller caller) noexcept {
    State* state = current_state();
    const Local& local = this_thread;
    const bool joined = state != nullptr && (has_joined(local) || join_recorder());
    const PathCache::Entry* known = joined ? local.paths->cache.find(caller) : nullptr;
    if ((known == nullptr && is_for_stub(symbol, caller)) || !joined) return {};
    const format::Thread& thread = *local.thread;

    // An MPI call that HDF5 makes belongs to the HDF5 call around it, and has that call's path.
    const bool serves_hdf5 = known != nullptr && known->stack.caller == Origin::hdf5 && thread.depth > 0;
    const Stack stack = serves_hdf5 ? known->stack : examine_stack(caller, known);
    if (thread.depth == format::Thread::deepest) return {};
    const format::Record* around = thread.depth > 0 ? &thread.frames[thread.depth - 1].record : nullptr;
    // A tracked handle is followed wherever it is freed.
    const Shape shape = info(symbol.call).shape;
    if (shape != Shape::release && shape != Shape::close && !is_programs_own(symbol, caller, stack, around)) return {};

    Admission admission{.state = state, .path = stack.path, .depth = thread.depth};
    // An unlisted thread must come this way again, to look for a place in the table. So must each call of the opening.
    if (thread.depth == 0 && has_joined(local) && !state->opening.lasts()) admission.memo = stack.memo;
    // netCDF runs none of the program's code, so whatever comes straight inside one of its calls is its own.
    if (stack.caller == Origin::hdf5 || (around != nullptr && is_netcdf(around->call))) {
        // HDF5 cleans up at exit, even if MPI has gone.
        if (state->recorder.header().stage == format::Stage::finalized) return {};
        admission.flags = format::Record::by_hdf5;
        if (around != nullptr) {
            admission.outer = around->outer == Call::none && is_above_mpi(around->call) ? around->call : around->outer;
            admission.path = around->path;
        }
    }
    return admission;
}

}  // namespace rollcall::mpi
