// What every call goes through: whether it is recorded, at which line, by which family's body, and how it failed.
#include "mpi/invocation.h"
#include "mpi/query.h"

namespace rollcall::mpi {
namespace {

int run_body(Recorded& call) {
    switch (call.signature.shape) {
        case Shape::duplicate:
        case Shape::derive:
        case Shape::bridge:
        case Shape::file_open:
        case Shape::window_create:
            return record_creation(call);
        case Shape::from_group:
            return record_creation_from_group(call);
        case Shape::release:
        case Shape::close:
            return record_close(call);
        case Shape::lock:
        case Shape::unlock:
        case Shape::flush:
        case Shape::post:
        case Shape::access:
        case Shape::complete:
        case Shape::window_wait:
            return record_window_sync(call);
        case Shape::local:
            return record_local(call);
        case Shape::message:
        case Shape::buffered:
        case Shape::probe:
            return record_message(call);
        case Shape::wait_all:
        case Shape::wait_any:
        case Shape::test_some:
        case Shape::inspect:
            return record_wait(call);
        case Shape::start:
        case Shape::request_free:
        case Shape::cancel:
            return record_request_change(call);
        case Shape::finalize:
        case Shape::session_finalize:
            return record_finalize(call);
        case Shape::abort:
            return record_abort(call);
        default:
            return record_collective(call);
    }
}

// An MPI call that HDF5 makes belongs to the HDF5 call around it, and has that call's line.
void attribute_to_hdf5(Recorded& call, const SiteCache::Entry& entry, Caller caller) {
    call.record.flags = format::Record::by_hdf5;
    format::Thread& thread = *call.local.thread;
    const format::Record* around = thread.depth > 0 ? &thread.frames[thread.depth - 1].record : nullptr;
    if (around != nullptr) {
        call.record.outer = is_hdf5(around->call) ? around->call : around->outer;
        call.record.site = around->site;
    } else {
        call.record.site = call.state.process.sites.step_out(entry, caller, call.local.stack, thread);
    }
}

}  // namespace

int dispatch(Symbol& symbol, Words& words, Caller caller) {
    if (symbol.lacking.load(std::memory_order_relaxed) || symbol.real.address() == nullptr) [[unlikely]] {
        return call_missing(symbol, words, caller);
    }
    Invocation invocation(symbol, words);
    const Shape shape = symbol.signature.shape;
    Local& local = this_thread;
    State* state = current_state();
    if (shape == Shape::init || shape == Shape::session_init) [[unlikely]] {
        return local.inside_mpi ? invocation.forward() : record_init(invocation, caller);
    }
    if (state == nullptr) return invocation.forward();
    if (shape == Shape::type_free) [[unlikely]] {
        if (words[0] != 0) state->forget_type(state->abi.handle_at(words[0]));
        return invocation.forward();
    }

    // What MPI calls for itself is not recorded. A tracked handle is followed wherever it is freed, though: an
    // attribute's callback may do it.
    const bool frees = shape == Shape::release || shape == Shape::close;
    if ((local.inside_mpi && !frees) || !recording()) return invocation.forward();
    const ScopedFlag inside(local.inside_mpi, true);
    Sites& sites = state->process.sites;
    const SiteCache::Entry& entry = sites.classify(caller);
    if (entry.origin == Origin::mpi && !frees) return invocation.forward();

    Recorded call(invocation, *state, local, entry.site);
    if (entry.origin == Origin::hdf5) {
        attribute_to_hdf5(call, entry, caller);
    } else if (entry.origin != Origin::user) {
        call.record.site = sites.step_out(entry, caller, local.stack, *local.thread);
    }
    return run_body(call);
}

void note_failure(Recorder& recorder, const format::Record& record, int result) {
    std::array<char, 1024> text{};
    int length = 0;
    if (recorder.header.stage != format::Stage::finalized) query::error_string(result, text.data(), &length);
    const auto held = recorder.hold();
    recorder.incidents.add(format::IncidentKind::failed, record, text.data());
}

}  // namespace rollcall::mpi
