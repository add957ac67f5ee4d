// What the wrappers know of the running MPI: its ABI, and what its handles stand for.
#pragma once

#include <atomic>
#include <optional>
#include <unordered_map>
#include <vector>

#include "mpi/abi.h"
#include "mpi/datatypes.h"
#include "recorder/process.h"
#include "recorder/repeats.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

// Where a repeated call is counted.
struct Counters {
    Scopes::Step step;
    format::Channel* out = nullptr;
    format::Channel* in = nullptr;
};
using CallRepeats = Repeats<Counters>;
// At a fixed address, so that it costs no pointer to follow.
inline constinit CallRepeats repeats;

struct Request {
    format::Handle* handle = nullptr;
    format::Scope* scope = nullptr;
    std::uint64_t others = 0;  // from the same line, to which MPI gave the same handle

    // A request may outlive its communicator, and so the communicator's place in the table.
    [[nodiscard]] format::Scope* live_scope() const {
        return scope != nullptr && scope->number == handle->scope ? scope : nullptr;
    }
};

struct State {
    State(Process& owner, const Abi& found)
        : process(owner),
          abi(found),
          datatypes(owner.recorder, abi),
          scopes(owner.recorder.header.sections[format::scopes].capacity),
          requests(owner.recorder.handles.capacity()) {}

    // Needs the lock. Null for a handle that is not tracked.
    format::Scope* scope_of(Word handle) {
        format::Scope** found = scopes.find(handle);
        return found != nullptr ? *found : nullptr;
    }

    // Needs the lock.
    void forget_scope(Word handle) {
        scopes.erase(scopes.find(handle));
        repeats.forget_all();
    }
    void forget_type(Word handle) {
        const auto held = process.recorder.hold();
        datatypes.forget(handle);
        repeats.forget_all();
    }

    Process& process;
    const Abi abi;
    Datatypes datatypes;
    WordMap<format::Scope*> scopes;
    WordMap<Request> requests;
    // Each window's locks and open epochs.
    std::unordered_map<const format::Scope*, std::vector<format::Handle*>> epochs;
    bool world_model = false;  // between MPI_Init and MPI_Finalize
    std::vector<Word> sessions;
};

// Null until MPI starts, and in a forked child.
inline std::atomic<State*> known_state;
inline State* current_state() {
    State* state = known_state.load(std::memory_order_acquire);
    return state != nullptr && &state->process == current_process.load(std::memory_order_relaxed) ? state : nullptr;
}

// A rank in MPI's terms as a position in the scope's members, of which an intercommunicator lists both groups.
inline std::int32_t peer_index(const Abi& abi, const format::Scope* scope, int rank) {
    if (rank < 0) return rank == abi.any_source ? format::any_peer : format::no_peer;
    if (scope == nullptr) return rank;
    const format::Members& members = scope->members;
    return members.self < members.second_group ? rank + members.second_group : rank;
}

// These take the lock. Nothing for a communicator that reaches into another job.
std::optional<format::Members> members_of_communicator(State& state, Word communicator);
std::optional<format::Members> members_of_group(State& state, Word group);
// The ranks in `to` of the members of `group`.
std::vector<std::int32_t> translate_group(Word group, Word to);

// For the connector, which may be loaded with no wrapper in front of MPI. Null if MPI is not running.
State* attach_to_running_mpi();

// Called inside MPI_Finalize, before any library has cleaned up.
inline std::atomic<void (*)()> on_finalize;

}  // namespace rollcall::mpi
