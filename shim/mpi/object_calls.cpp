// These calls involve no other rank, so they are logged only when something is wrong with them. Their handles are
// followed whoever makes the call, since MPI hands a freed one out again.
#include "mpi/object_calls.h"

#include "mpi/checks.h"
#include "mpi/query.h"
#include "mpi/recorded.h"
#include "mpi/reductions.h"

namespace rollcall::mpi {
namespace {

struct ObjectRoles {
    ObjectKind kind;
    Arg made;
    Arg freed;
};
constexpr std::array<ObjectRoles, 3> object_roles{{{ObjectKind::type, Arg::new_type, Arg::freed_type},
                                                   {ObjectKind::operation, Arg::new_operation, Arg::freed_operation},
                                                   {ObjectKind::group, Arg::new_group, Arg::freed_group}}};

// Stands for the call that this thread is inside, which a profiling tool may pass on under its other name.
[[gnu::tls_model("initial-exec")]] constinit thread_local std::uint64_t object_call_in_progress = 0;

class ObjectCall : public AnyArguments {
  public:
    ObjectCall(State& state, Call call, Word* words, const Admission& admission)
        : AnyArguments(call, words),
          state_(state),
          site_{call, admission.path},
          is_programs_(admission.state != nullptr && (admission.flags & format::Record::by_hdf5) == 0) {}

    // Before the call: once MPI has freed a handle, another thread may be given it.
    void note_freed() const {
        for (const ObjectRoles& roles : object_roles) {
            if (get(roles.freed) == 0) continue;
            const Held held = state_.recorder.hold();
            if (roles.kind == ObjectKind::type) state_.forget_type(held, handle_at(roles.freed));
            // MPI's own file layer may free a reference that it was lent unseen.
            is_programs_ ? state_.objects.freed(held, roles.kind, handle_at(roles.freed), site_)
                         : state_.objects.forget(held, handle_at(roles.freed));
        }
    }

    // After a call that succeeded.
    void note_results() const {
        for (const ObjectRoles& roles : object_roles) {
            if (get(roles.made) != 0) note_made(roles.kind, handle_at(roles.made));
        }
        if (row.name.ends_with("_errhandler")) state_.recorder.hold()->header.flags |= format::Header::handles_errors;
        if (get(Arg::committed_type) != 0) note_committed(handle_at(Arg::committed_type));
        for (const Arg role : {Arg::lent_type, Arg::second_lent_type}) {
            if (get(role) != 0) forget(handle_at(role));
        }
        for (int at = 0; get(Arg::lent_types) != 0 && at < get<int>(Arg::lent_count); ++at) {
            forget(state_.abi.handle_at(get(Arg::lent_types), at));
        }
    }

  private:
    [[nodiscard]] Word handle_at(Arg role) const { return state_.abi.handle_at(get(role)); }
    void forget(Word handle) const { state_.objects.forget(state_.recorder.hold(), handle); }

    // MPI_GROUP_EMPTY need not be freed.
    static bool is_empty_group(Word group) {
        int size = 0;
        query::group_size(group, &size);
        return size == 0;
    }

    void note_made(ObjectKind kind, Word handle) const {
        if (!is_programs_ || (kind == ObjectKind::group && is_empty_group(handle))) return forget(handle);
        const Held held = state_.recorder.hold();
        if (kind == ObjectKind::type) state_.forget_type(held, handle);
        const Objects::Object* old = state_.objects.find(held, kind, state_.abi.handle(get(Arg::old_type)));
        const bool copies_usable =
            site_.call == Call::Type_dup && (old == nullptr || old->life != Objects::Life::uncommitted);
        const bool is_usable = kind != ObjectKind::type || copies_usable;
        state_.objects.made(held, kind, handle, site_, is_usable ? Objects::Life::usable : Objects::Life::uncommitted);
    }

    // The large-count constructors are not wrapped, so their types are first seen here.
    void note_committed(Word type) const {
        if (state_.objects.committed(state_.recorder.hold(), type)) return;
        if (!is_programs_ || !predefined_name(type).view().empty()) return forget(type);
        state_.objects.made(state_.recorder.hold(), ObjectKind::type, type, site_, Objects::Life::usable);
    }

    State& state_;
    CallSite site_;
    bool is_programs_;
};

}  // namespace

int wrap_object_call(Symbol& symbol, Word* words, Caller caller) {
    const std::uint64_t identity =
        mix(static_cast<std::uint64_t>(symbol.call), words[info(symbol.call).parameters.size() - 1]);
    if (object_call_in_progress == identity && symbol.real.name()[0] == 'P') return pass(symbol, words, caller);
    const Admission admission = admit(symbol, caller);
    State* state = admission.state != nullptr || !is_for_stub(symbol, caller) ? current_state() : nullptr;
    if (state == nullptr) return pass(symbol, words, caller);

    const bool is_wrong = admission.state != nullptr && check_call(admission, symbol, words);
    const ObjectCall call(*state, symbol.call, words, admission);
    guarded([&] { call.note_freed(); });
    const std::uint64_t around = std::exchange(object_call_in_progress, symbol.real.name()[0] == 'M' ? identity : 0);
    const int result = is_wrong ? record_alone(symbol, words, caller, admission) : pass(symbol, words, caller);
    object_call_in_progress = around;
    if (result == 0) guarded([&] { call.note_results(); });
    return result;
}

}  // namespace rollcall::mpi
