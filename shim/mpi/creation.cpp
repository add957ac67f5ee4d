// Follows communicators, files and windows from creation to close.
//
// Handles differ between ranks and are reused, so a scope is named by its parent, the place of its creation in
// the parent's sequence, and its members.
#include "mpi/creation.h"

#include "common/file_identity.h"
#include "mpi/collectives.h"
#include "mpi/members.h"
#include "mpi/windows.h"
#include "process/python_events.h"

namespace rollcall::mpi {
namespace {

using format::Members;
using format::Scope;
using format::ScopeKind;

// Of the handle that the call makes or frees. Files are pointers in every ABI.
Word changed_handle(const AnyArguments& call, const Abi& abi) {
    for (const Arg role : {Arg::new_file, Arg::freed_file}) {
        if (const Word* file = call.get<const Word*>(role)) return *file;
    }
    for (const Arg role : {Arg::new_comm, Arg::freed_comm, Arg::new_window, Arg::freed_window}) {
        if (call.get(role) != 0) return abi.handle_at(call.get(role));
    }
    return 0;
}

// `origin` stands for the call, alike on every member.
void track(const Held& held, const Recorded& call, std::uint64_t origin, const Members& members,
           std::string_view name = {}) {
    const ScopeKind kind = call.row.has(Arg::new_file)     ? ScopeKind::file
                           : call.row.has(Arg::new_window) ? ScopeKind::window
                                                           : ScopeKind::communicator;
    call.state.set_scope(held, changed_handle(call, call.abi),
                         held->scopes.open(kind, mix(origin, members.key), members, call.record, name));
}

// The two sides have different parents, so they count the bridges between them instead.
void track_bridge(const Recorded& call, Word handle) {
    const std::optional<Members> members = members_of_communicator(call.state, handle);
    if (!members) return;
    const Held held = call.hold();
    // Threads could count in different orders on the two sides.
    if ((held->header.flags & format::Header::concurrent) != 0 && held->threads.all().size() > 1) {
        held->header.flags |= format::Header::bridge_left;
        return;
    }
    Scope* meeting = held->scopes.meeting(ScopeKind::meeting, mix(members->key, 0), *members, call.record);
    if (meeting == nullptr) return;
    const format::Record bridge{.serial = call.record.serial,
                                .position = meeting->digest.count + 1,
                                .call = call.record.call,
                                .path = call.record.path,
                                .scope = meeting->number};
    held->scopes.sequence(*meeting, bridge, {});
    track(held, call, mix(meeting->id, bridge.position), *members);
}

void track_child(const Recorded& call, const Scope* parent, std::string_view name) {
    const Word handle = changed_handle(call, call.abi);
    if (handle == call.abi.comm_null) return;
    call.state.forget_scope(call.hold(), handle);
    call.state.objects.forget(call.hold(), handle);
    if (call.row.shape == Shape::bridge) return track_bridge(call, handle);
    if (parent == nullptr) return;
    const std::uint64_t origin = mix(parent->id, call.record.position);
    // The result of MPI_Comm_idup must not be asked about yet, and need not be.
    const std::optional<Members> members =
        call.row.shape == Shape::derive ? members_of_communicator(call.state, handle, origin) : parent->members;
    if (members) track(call.hold(), call, origin, *members, name);
    if (call.row.has(Arg::new_window)) note_window(call, handle);
}

Scope* enter_creation(Recorded& call, std::string_view file) {
    settle_undecided();
    const Held held = call.hold();
    Scope* parent = call.set_scope(held, call.handle(Arg::comm));
    for (const Arg role : {Arg::dimensions, Arg::nodes}) call.record.tag |= call.get<int>(role);
    call.record.tag |= call.abi.logged_file_mode(call.get<int>(Arg::access_mode));
    if (parent != nullptr && call.row.has(Arg::root)) {
        call.record.peer = root_index(call.abi, *parent, call.get<int>(Arg::root));
    }
    parent != nullptr ? call.enter(held, *parent, file) : call.enter(held, file);
    return parent;
}

// Only the group makes the call, so it belongs to a sequence of the group's own.
Scope* meeting_of_group(Recorded& call) {
    const Word group = call.handle(Arg::group);
    const std::optional<Members> members = group != 0 ? members_of_group(call.state, group) : std::nullopt;
    const char* name = call.get<const char*>(Arg::group_name);
    const Held held = call.hold();
    const Scope* parent = call.set_scope(held, call.handle(Arg::comm));
    if (!members || (parent == nullptr && name == nullptr)) return nullptr;
    const std::uint64_t tag = parent != nullptr ? mix(parent->id, call.get<int>(Arg::group_tag)) : hash_text(name);
    return held->scopes.meeting(ScopeKind::meeting, mix(members->key, tag), *members, call.record);
}

// The handle is forgotten first: once MPI has freed it, another thread may be given it.
Scope* take_out(const Held& held, State& state, Word handle) {
    Scope* scope = state.scope_of(held, handle);
    if (scope == nullptr || scope->kind == ScopeKind::world || scope->kind == ScopeKind::self) return nullptr;
    state.forget_scope(held, handle);
    return scope;
}

}  // namespace

int wrap_creation(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    Recorded call(symbol, words, caller, admission);
    std::optional<FileIdentity> file;
    if (const char* name = call.get<const char*>(Arg::file_name)) {
        guarded([&] {
            file.emplace(name);
            call.record.signature = file->place;
            call.record.extra = file->inode;
        });
    }
    const std::string_view name = file ? file->path : std::string_view();
    Scope* parent = enter_creation(call, name);
    // Once an error handler has run, MPICH says that an open succeeded, and leaves the handle as it was.
    constexpr Word unwritten = 1;
    Word* const new_file = call.get<Word*>(Arg::new_file);
    const Word before = new_file != nullptr ? std::exchange(*new_file, unwritten) : 0;
    const int result = call.forward();
    if (new_file != nullptr && *new_file == unwritten) {
        *new_file = before;
    } else if (result == 0) {
        guarded([&] {
            track_child(call, parent, name);
            const std::uint64_t inode = file && file->inode == 0 ? inode_of(file->path) : 0;
            const Held held = call.hold();
            if (format::Record* logged = call.in_ring(); logged != nullptr && inode != 0) logged->extra = inode;
            if (const Word request = call.get(Arg::new_request)) {
                Requests::Hint hint = 0;
                call.state.requests.add<false>(held, call.abi.handle_at(request),
                                               {.kind = format::HandleKind::request,
                                                .flags = format::Handle::active,
                                                .call = call.record.call,
                                                .path = call.record.path,
                                                .scope = call.record.scope,
                                                .position = call.record.position},
                                               parent, {}, hint);
            }
        });
    }
    return call.finish(result);
}

int wrap_creation_from_group(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    if (admission.state == nullptr) return pass(symbol, words, caller);
    Recorded call(symbol, words, caller, admission);
    Scope* meeting = nullptr;
    guarded([&] { meeting = meeting_of_group(call); });
    meeting != nullptr ? call.enter(call.hold(), *meeting) : call.enter(call.hold());
    const int result = call.forward();
    if (result == 0 && meeting != nullptr) {
        guarded([&] { track(call.hold(), call, mix(meeting->id, call.record.position), meeting->members); });
    }
    return call.finish(result);
}

int wrap_close(Symbol& symbol, Word* words, Caller caller) {
    const Admission admission = admit(symbol, caller);
    State* state = current_state();
    if (state == nullptr) return pass(symbol, words, caller);
    const Word handle = changed_handle(AnyArguments(symbol.call, words), state->abi);
    Scope* scope = take_out(state->recorder.hold(), *state, handle);
    if (admission.state == nullptr || (scope == nullptr && admission.depth > 0)) return pass(symbol, words, caller);
    const bool is_wrong = check_call(admission, symbol, words);
    if (scope == nullptr)
        return is_wrong ? record_alone(symbol, words, caller, admission) : pass(symbol, words, caller);

    Recorded call(symbol, words, caller, admission, Recorded::already_checked);
    call.record.scope = scope->number;
    {
        const Held held = call.hold();
        call.enter(held);
        Scopes::mark_closed(*scope, call.record);
        if (scope->kind == ScopeKind::window) note_free(held, *state, *scope, call.record);
    }
    if (call.row.shape == Shape::close && (call.record.flags & format::Record::by_hdf5) == 0) {
        note_python_state(call.record);
    }
    const int result = call.forward();
    guarded([&] {
        const Held held = call.hold();
        if (result != 0) {
            Scopes::mark_open(*scope);
            state->set_scope(held, handle, scope);
            return;
        }
        // If it has a scope again, another thread has been given the handle.
        if (!call.row.has(Arg::freed_file) && state->scope_of(held, handle) == nullptr) {
            state->objects.freed(held, call.row.has(Arg::freed_comm) ? ObjectKind::communicator : ObjectKind::window,
                                 handle, {symbol.call, admission.path});
        }
        drop_epochs(held, *state, *scope);
        held->scopes.release(*scope);
    });
    return call.finish(result);
}

}  // namespace rollcall::mpi
