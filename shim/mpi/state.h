// What the wrappers know of the running MPI: its ABI, and what its handles stand for.
#pragma once

#include <atomic>
#include <climits>
#include <unordered_map>
#include <vector>

#include "mpi/abi.h"
#include "mpi/datatypes.h"
#include "mpi/layout.h"
#include "mpi/objects.h"
#include "mpi/one_sided.h"
#include "mpi/opening.h"
#include "mpi/pending_buffers.h"
#include "mpi/requests.h"
#include "mpi/thread_checks.h"
#include "process/process.h"
#include "recorder/word_map.h"

namespace rollcall::mpi {

class State {
  public:
    // Each window's locks and open epochs.
    using Epochs = std::unordered_map<const format::Scope*, std::vector<format::Handle*>>;

    State(Process& owner, const Abi& found)
        : process(owner),
          recorder(owner.recorder),
          abi(found),
          datatypes(abi),
          layouts(abi),
          objects(recorder.header()),
          thread_checks(recorder.header()),
          requests(abi, recorder.header().sections[format::handles].capacity),
          one_sided(abi, recorder.header(), datatypes, layouts),
          buffers(recorder.header().sections[format::handles].capacity / 8),
          scopes_(recorder.header().sections[format::scopes].capacity) {}

    // Null for a handle that is not tracked.
    [[gnu::always_inline]] format::Scope* scope_of(const Held& /*held*/, Word handle) const {
        format::Scope** found = scopes_.find(handle);
        return found != nullptr ? *found : nullptr;
    }
    void forget_scope(const Held& /*held*/, Word handle) {
        format::Scope** known = scopes_.find(handle);
        if (known != nullptr) ++memo_epoch;
        scopes_.erase(known);
    }
    void forget_type(const Held& held, Word handle) {
        layouts.forget(held, handle);
        one_sided.forget_type(held, handle);
        if (datatypes.forget(held, handle)) ++memo_epoch;
    }
    // MPI must not be asked about a type that has been freed.
    void distrust_type(const Held& held, Word handle) {
        datatypes.distrust(held, handle);
        layouts.distrust(held, handle);
        one_sided.distrust_type(held, handle);
    }
    // `scope` is null if there was no room for it.
    void set_scope(const Held& held, Word handle, format::Scope* scope) {
        forget_scope(held, handle);
        if (scope != nullptr) scopes_.insert(handle, scope);
    }
    Epochs& epochs(const Held& /*held*/) { return epochs_; }

    Process& process;
    Recorder& recorder;
    const Abi abi;
    Datatypes datatypes;
    Layouts layouts;
    Objects objects;
    ThreadChecks thread_checks;
    Requests requests;
    Opening opening{recorder.header()};
    // For each predefined operation, the last type that it was found to apply to.
    std::array<Word, format::reduction_names.size()> suited_type{};
    int tag_ub = INT_MAX;  // MPI_TAG_UB
    OneSided one_sided;
    PendingBuffers buffers;
    bool world_model = false;  // between MPI_Init and MPI_Finalize
    std::vector<Word> sessions;

  private:
    WordMap<format::Scope*> scopes_;
    Epochs epochs_;
};

inline constinit std::atomic<State*> known_state = nullptr;
// Null until MPI starts, and in a forked child.
inline State* current_state() {
    State* state = known_state.load(std::memory_order_acquire);
    return state != nullptr && &state->process == current_process.load(std::memory_order_relaxed) ? state : nullptr;
}

}  // namespace rollcall::mpi
