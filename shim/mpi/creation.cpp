// Follows communicators, files and windows from creation to close.
//
// Handles differ between ranks and are reused, so a scope is named by its parent, the place of its creation in
// the parent's sequence, and its members.
#include "mpi/invocation.h"
#include "recorder/file_identity.h"

namespace rollcall::mpi {
namespace {

using format::Members;
using format::Scope;
using format::ScopeKind;

// Files are pointers in every ABI.
Word handle_behind(const Recorded& call, char letter, bool is_file) {
    const Word address = call.word(letter);
    return address == 0 ? 0 : is_file ? *call.pointer<Word>(letter) : call.abi.handle_at(address);
}

// Needs the lock.
void track(Recorded& call, Word handle, ScopeKind kind, std::uint64_t parent, std::uint64_t place,
           const Members& members, std::string_view name = {}) {
    call.state.forget_scope(handle);
    const std::uint64_t id = mix(mix(parent, place), members.key);
    if (Scope* scope = call.recorder.scopes.open(kind, id, members, call.record, name)) {
        call.state.scopes.insert(handle, scope);
    }
}

// The two sides have different parents, so they count the bridges between them instead.
void track_bridge(Recorded& call, Word handle) {
    const std::optional<Members> members = members_of_communicator(call.state, handle);
    if (!members) return;
    const auto held = call.recorder.hold();
    // Threads could count in different orders on the two sides.
    if (call.recorder.threads.used().size() > 1) {
        call.recorder.header.flags |= format::Header::untracked;
        return;
    }
    Scope* meeting = call.recorder.scopes.meeting(ScopeKind::meeting, mix(members->key, 0), *members, call.record);
    if (meeting == nullptr) return;
    format::Record bridge{.call = call.record.call, .site = call.record.site, .scope = meeting->number};
    bridge.serial = call.record.serial;
    call.recorder.scopes.sequence(*meeting, bridge, {});
    track(call, handle, ScopeKind::communicator, meeting->id, bridge.position, *members);
}

void track_child(Recorded& call, Scope* parent, const std::optional<FileIdentity>& file) {
    const Shape shape = call.signature.shape;
    const Word handle = handle_behind(call, '>', shape == Shape::file_open);
    if (handle == call.abi.comm_null) return;
    if (shape == Shape::bridge) return track_bridge(call, handle);
    if (parent == nullptr) return;
    // The result of MPI_Comm_idup must not be asked about yet, and need not be.
    const std::optional<Members> members =
        shape == Shape::derive ? members_of_communicator(call.state, handle) : parent->members;
    if (!members) return;
    const ScopeKind kind = shape == Shape::file_open       ? ScopeKind::file
                           : shape == Shape::window_create ? ScopeKind::window
                                                           : ScopeKind::communicator;
    const auto held = call.recorder.hold();
    track(call, handle, kind, parent->id, call.record.position, *members, file ? file->path : std::string_view());
}

}  // namespace

int record_creation(Recorded& call) {
    std::optional<FileIdentity> file;
    if (call.signature.shape == Shape::file_open && call.word('y') != 0) {
        guarded([&] {
            file.emplace(call.pointer<const char>('y'));
            call.record.signature = file->place;
            call.record.extra = file->inode;
        });
    }
    Scope* parent = enter_collective(call, file ? file->path : std::string_view());
    const int result = call.forward();
    if (result == 0) {
        guarded([&] {
            track_child(call, parent, file);
            const std::uint64_t inode = file && file->inode == 0 ? inode_of(file->path) : 0;
            const auto held = call.recorder.hold();
            if (format::Record* logged = call.guard.logged(); logged != nullptr && inode != 0) logged->extra = inode;
            if (call.signature.deferred) call.add_request(parent);
        });
    }
    return call.leave(result);
}

// Only the group makes the call, so it belongs to a sequence of the group's own.
int record_creation_from_group(Recorded& call) {
    Scope* meeting = nullptr;
    guarded([&] {
        const Word group = call.handle('G');
        const std::optional<Members> members = group != 0 ? members_of_group(call.state, group) : std::nullopt;
        const auto held = call.recorder.hold();
        const Scope* parent = call.find_scope();
        if (!members || (call.has('c') ? parent == nullptr : call.word('y') == 0)) return;
        const std::uint64_t tag =
            call.has('c') ? mix(parent->id, call.integer('g')) : hash_text(call.pointer<const char>('y'));
        meeting = call.recorder.scopes.meeting(ScopeKind::meeting, mix(members->key, tag), *members, call.record);
    });
    {
        const auto held = call.recorder.hold();
        call.guard.enter(meeting);
    }
    const int result = call.forward();
    if (result == 0 && meeting != nullptr) {
        const auto held = call.recorder.hold();
        track(call, handle_behind(call, '>', false), ScopeKind::communicator, meeting->id, call.record.position,
              meeting->members);
    }
    return call.leave(result);
}

int record_close(Recorded& call) {
    const Word handle = handle_behind(call, call.has('C') ? 'C' : call.has('W') ? 'W' : 'F', call.has('F'));
    Scope* scope = nullptr;
    {
        const auto held = call.recorder.hold();
        scope = call.state.scope_of(handle);
        if (scope != nullptr && scope->kind > ScopeKind::self) {
            // Taken out first: once MPI has freed the handle, another thread may be given it.
            call.state.forget_scope(handle);
            call.record.scope = scope->number;
            call.guard.enter();
            Scopes::mark_closed(*scope, call.record);
        }
    }
    if (call.record.scope == format::ScopeNumber::none) return call.forward();
    if (call.signature.shape == Shape::close && (call.record.flags & format::Record::by_hdf5) == 0) {
        note_python_state(call.record);
    }
    int result = 0;
    {
        // The callbacks of a communicator's attributes are the program's code.
        const ScopedFlag inside(call.local.inside_mpi, !call.has('C'));
        result = call.forward();
    }
    guarded([&] {
        const auto held = call.recorder.hold();
        if (result != 0) {
            Scopes::mark_open(*scope);
            call.state.scopes.insert(handle, scope);
            return;
        }
        if (call.has('W')) drop_epochs(call.state, *scope);
        call.recorder.scopes.release(*scope);
    });
    return call.leave(result);
}

}  // namespace rollcall::mpi
