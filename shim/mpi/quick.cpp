// Decides which calls may be repeats, and remembers one that has just been recorded in full.
#include "mpi/quick.h"

namespace rollcall::mpi {

Word origin_of_repeats(Caller caller) {
    const Local& local = this_thread;
    const State* state = current_state();
    if (state == nullptr || local.process != &state->process || local.thread == nullptr || local.thread->depth != 0 ||
        local.inside_mpi) {
        return 0;
    }
    const SiteCache::Entry& entry = local.process->sites.classify(caller);
    if (entry.origin == Origin::user) return caller.address;
    if (entry.origin == Origin::mpi || entry.origin == Origin::hdf5) return 0;
    // Linux maps no code this low, so it cannot be taken for a return address.
    return 1 + static_cast<Word>(local.process->sites.step_out(entry, caller, local.stack, *local.thread));
}

int dispatch_and_remember(Symbol& symbol, Words& words, Caller caller, const CallRepeats::Key& key) {
    State& state = *known_state;
    Recorder& recorder = state.process.recorder;
    const format::Thread& thread = *this_thread.thread;
    const std::uint64_t progress = thread.progress;
    const std::uint64_t generation = repeats.generation();

    const int result = dispatch(symbol, words, caller);
    // Entering and leaving each count as progress.
    if (result != 0 || thread.progress != progress + 2) return result;
    const format::Record& record = thread.frames[0].record;
    const bool message = symbol.signature.shape == Shape::message;
    if (message && (record.source() == format::any_peer || record.receive_tag() == format::any_tag)) return result;

    if (!recorder.hold_if_alone()) return result;
    format::Scope* scope = state.scope_of(state.abi.handle(key[1]));
    if (scope != nullptr && generation == repeats.generation()) {
        const auto channel = [&](std::int32_t peer, std::int32_t tag) {
            return message && peer >= 0 ? &recorder.scopes.channel(*scope, peer, tag) : nullptr;
        };
        repeats.remember(key, thread, record, (symbol.lacking ? *symbol.narrow : symbol).real.address(),
                         {.step = recorder.scopes.step_of(*scope, record),
                          .out = channel(record.peer, record.tag),
                          .in = channel(record.source(), record.receive_tag())});
    }
    recorder.release_alone();
    return result;
}

void finish_message(Recorder& recorder, format::Scope& scope, const format::Record& record, int result) {
    if (scope.number != record.scope) return;
    if (result != 0) {
        scope.flags |= format::Scope::uncounted;
    } else if (record.source() >= 0) {
        ++recorder.scopes.channel(scope, record.source(), record.receive_tag()).received;
    }
}

}  // namespace rollcall::mpi
