// Follows an HDF5 file from its open to its last close.
#include <algorithm>

#include "common/file_identity.h"
#include "common/small_file.h"
#include "hdf5/lone_opens.h"
#include "hdf5/observed.h"
#include "mpi/lifecycle.h"
#include "mpi/members.h"
#include "mpi/query.h"
#include "process/python_events.h"

namespace rollcall::hdf5 {

constinit thread_local const std::shared_ptr<File>* file_being_opened = nullptr;

namespace {

using format::IncidentKind;
using format::Scope;
using format::ScopeKind;

// Never destroyed, since HDF5 closes files at exit.
std::set<File*>& mpio_files(const Held& /*held*/) {
    static auto* const files = new std::set<File*>;
    return *files;
}

void note_files_open_at_finalize() {
    const Held held = Observed::hold();
    const format::Record finalize{
        .serial = held->header.finalize_serial, .call = Call::Finalize, .path = held->header.finalize_path};
    for (File* file : mpio_files(held)) {
        file->open_at_finalize = true;
        ++memo_epoch;
        if (file->library->started_before_mpi) held->incidents.add(IncidentKind::early_hdf5, finalize);
        format::Record about = finalize;
        if (file->scope != nullptr) about.scope = file->scope->number;
        held->incidents.add(IncidentKind::open_at_finalize, about, file->name, file->opened_at);
    }
}

// The end of the data, as the superblock has it. Unlike the file's size, that changes only in a collective call.
std::uint64_t recorded_end(const std::string& path) {
    const SavedErrno saved;
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::array<char, 64> block{};
    for (off_t at = 0; pread(file.get(), block.data(), block.size(), at) > 0; at = std::max<off_t>(512, 2 * at)) {
        if (!std::string_view(block.data(), block.size()).starts_with("\211HDF\r\n\032\n")) continue;
        const auto version = static_cast<unsigned char>(block[8]);
        const std::size_t width = static_cast<unsigned char>(block[version < 2 ? 13 : 9]);
        const std::size_t addresses = version < 2 ? 24 + 4 * version : 12;
        std::uint64_t end = 0;
        if (width <= sizeof(end)) std::memcpy(&end, &block[addresses + 2 * width], width);
        return end;
    }
    return 0;
}

bool has_mpi_driver(const Library& library, Id list) {
    constexpr std::uint64_t has_mpi = 0x100;  // H5FD_FEAT_HAS_MPI
    std::uint64_t features = 0;
    if (library.has(Query::H5Pget_dxpl_mpio) && library.has(Query::H5FDdriver_query)) {
        const Id driver = library.ask<Id>(Query::H5Pget_driver, list);
        if (driver > 0) library.ask(Query::H5FDdriver_query, driver, &features);
    }
    return (features & has_mpi) != 0;
}

bool has_asynchronous_connector(const Library& library, Id list) {
    constexpr std::uint64_t asynchronous = 2;  // H5VL_CAP_FLAG_ASYNC
    std::uint64_t capabilities = 0;
    if (library.has(Query::H5Pget_vol_cap_flags)) library.ask(Query::H5Pget_vol_cap_flags, list, &capabilities);
    return (capabilities & asynchronous) != 0;
}

std::optional<format::Members> members_of_list(Observed& call, Id list) {
    Library& library = call.library;
    {
        const Held held = call.hold();
        const auto known = library.access_lists(held).find(list);
        if (known != library.access_lists(held).end()) return known->second.members;
    }
    // Each public way to the list's communicator duplicates it, which is collective.
    if (!library.has(Query::H5P_peek)) return std::nullopt;
    void* properties = library.ask<void*>(Query::H5I_object, list);
    std::uintptr_t communicator = 0;
    if (library.ask(Query::H5P_exist_plist, properties, "mpi_params_comm") > 0) {
        library.ask(Query::H5P_peek, properties, "mpi_params_comm", &communicator);
    }
    return members_of(communicator);
}

void read_access_list(Observed& call, Id list, File& file) {
    const Library& library = call.library;
    int degree = 0;
    if (library.usable(list)) {
        library.ask(Query::H5Pget_fclose_degree, list, &degree);
        file.mpio = has_mpi_driver(library, list);
    }
    file.close_degree = degree != 0 ? static_cast<File::CloseDegree>(degree)
                        : file.mpio ? File::CloseDegree::fails
                                    : File::CloseDegree::waits;
    if (!file.mpio) return;
    file.members = members_of_list(call, list);
    mpi::on_finalize = note_files_open_at_finalize;
    file.parallel = file.members && file.members->size > 1;
    if (!file.parallel) return;
    file.asynchronous = has_asynchronous_connector(library, list);
    int collective = 0;
    library.ask(Query::H5Pget_all_coll_metadata_ops, list, &collective);
    file.collective_reads = collective != 0;
    unsigned cached_files = 0;
    library.ask(Query::H5Pget_elink_file_cache_size, list, &cached_files);
    file.caches_linked_files = cached_files != 0;
}

void end_file(const Held& held, File& file) {
    for (Scope** scope : {&file.scope, &file.reads}) {
        if (*scope != nullptr) held->scopes.release(*std::exchange(*scope, nullptr));
    }
    file.closed = true;
    ++memo_epoch;
    mpio_files(held).erase(&file);
}

void mark_scopes(const Held& /*held*/, File& file, const format::Record* closed_by) {
    for (Scope* scope : {file.scope, file.reads}) {
        if (scope != nullptr)
            closed_by != nullptr ? Scopes::mark_closed(*scope, *closed_by) : Scopes::mark_open(*scope);
    }
}

void note_open_objects(const Held& held, const Observed& call, const File& file) {
    constexpr std::array kinds{"file", "group", "datatype", "dataset", "attribute"};
    int listed = 0;
    for (const Object* object = file.newest; object != nullptr && listed++ < 8; object = object->older) {
        const std::string name = kinds[static_cast<int>(object->kind)] + (" " + object->path) +
                                 (object->attribute ? "@" + object->attribute->name : "");
        held->incidents.add(IncidentKind::object_open, call.record, name, object->opened_at, file.objects);
    }
}

// A read-only file is safe to share: HDF5 reads it with pread, which keeps no position.
void rehome(const format::Record& during, File& file) {
    const Held held = Observed::hold();
    file.process = this_thread.process;
    file.parallel = false;
    file.reads = nullptr;
    file.lone_open = nullptr;
    file.opened_at = format::PathIndex::unknown;
    for (Object* object = file.newest; object != nullptr; object = object->older) object->opened_at = {};
    file.scope = held->scopes.open(ScopeKind::hdf5_serial_file, 0, {}, during, file.name);
    if (file.writable || file.mpio) {
        held->incidents.add(IncidentKind::used_after_fork, during, file.name, {}, file.mpio ? 1 : 0);
    }
}

// The connector alone does not see MPI_Finalize return.
bool mpi_has_ended(const format::Header& header) {
    int ended = 0;
    if ((header.flags & format::Header::sees_mpi) == 0) mpi::query::finalized(&ended);
    return ended != 0 || header.stage == format::Stage::finalized;
}

}  // namespace

void note_library_start(Library& library) noexcept {
    int mpi_started = 0;
    if (library.has(Query::H5Pget_dxpl_mpio) && mpi::query::initialized.address() != nullptr) {
        mpi::query::initialized(&mpi_started);
    }
    library.started_before_mpi = mpi_started == 0;
    library.set_started(true);
    library.forget_transfer_modes();
}

std::optional<format::Members> members_of(std::uintptr_t communicator) {
    mpi::State* state = mpi::attach_to_running_mpi();
    if (state == nullptr || mpi_has_ended(state->recorder.header())) return std::nullopt;
    return mpi::members_of_communicator(*state, state->abi.handle(communicator));
}

void note_unusual_use(const format::Record& during, const Object& object, bool by_library) noexcept {
    File& file = *object.file;
    if (file.process != this_thread.process) {
        if (!file.closed) guarded([&] { rehome(during, file); });
    } else if (!by_library && (object.kind == ObjectKind::file || during.path != format::PathIndex::unknown) &&
               mpi_has_ended(this_thread.recorder().header())) {
        Observed::hold()->incidents.add(IncidentKind::used_after_finalize, during, file.name, file.opened_at);
    }
}

Object* record_file_open(Observed& call, const Operation& operation, Route& route) {
    const bool creates = call.record.call == Call::H5Fcreate;
    const bool deletes = call.record.call == Call::H5Fdelete;
    std::shared_ptr<File> file;
    std::optional<FileIdentity> identity;
    Scope* opens = nullptr;
    guarded([&] {
        constexpr std::int64_t read_write = 1;
        constexpr std::int64_t truncate_or_exclusive = 6;
        const std::int64_t flags = operation.number != nullptr ? *operation.number : 0;
        call.record.tag = static_cast<std::int32_t>(creates ? flags & truncate_or_exclusive : flags);
        file = std::make_shared<File>();
        file->name = operation.name;
        file->library = &call.library;
        file->process = this_thread.process;
        file->opened_at = call.record.path;
        file->writable = creates || (flags & read_write) != 0;
        read_access_list(call, operation.access, *file);
        if (file->parallel) {
            identity.emplace(operation.name);
            call.record.signature = identity->place;
            call.record.extra = identity->inode;
            const Held held = call.hold();
            opens =
                held->scopes.meeting(ScopeKind::hdf5_opens, mix(file->members->key, 1), *file->members, call.record);
        }
    });
    if (!file) {
        route.perform();
        return nullptr;
    }
    call.begin(nullptr, opens, identity ? identity->path : file->name);
    if (file->parallel) note_python_state(call.record);
    const LoneOpening lone(*file, creates);
    const Stopwatch stopwatch(!file->mpio);
    file_being_opened = &file;
    const bool succeeded = call.perform(route, operation.name);
    file_being_opened = nullptr;
    stopwatch.note_if_slow(call.record, file->name, {});

    Object* object = nullptr;
    guarded([&] {
        if (!succeeded || deletes) return;
        lone.succeeded(call.record, *file);
        if (file->parallel && !file->asynchronous) {
            file->name_hash = route.file_name_hash();
            if (identity && file->writable && !creates) file->end_at_open = recorded_end(identity->path);
        }
        const std::uint64_t inode = identity && identity->inode == 0 ? inode_of(identity->path) : 0;
        const Held held = call.hold();
        Scopes& scopes = held->scopes;
        if (format::Record* logged = call.in_ring(); logged != nullptr && inode != 0) logged->extra = inode;
        if (opens != nullptr) {
            const std::uint64_t id = mix(opens->id, call.record.position);
            file->scope = scopes.open(ScopeKind::hdf5_file, id, *file->members, call.record, file->name);
            file->reads = scopes.open(ScopeKind::hdf5_reads, mix(id, 1), *file->members, call.record, file->name);
        } else {
            file->parallel = false;
            file->scope = scopes.open(ScopeKind::hdf5_serial_file, 0, {}, call.record, file->name);
        }
        if (file->scope != nullptr && file->writable) file->scope->flags |= Scope::writable;
        if (file->mpio) mpio_files(held).insert(file.get());
        held->incidents.mark_recovered(call.record, hash_text(file->name));
        object = add_object(held, file, ObjectKind::file);
    });
    call.end(succeeded);
    return object;
}

bool ends_file(const Held& /*held*/, const Object& object) {
    const File& file = *object.file;
    if (file.closed) return false;
    if (object.shadow) return true;
    if (object.kind != ObjectKind::file) return file.ids == 0 && file.objects == 1;
    return file.ids == 1 && (file.objects == 0 || file.close_degree != File::CloseDegree::waits);
}

void record_file_close(Observed& call, const Operation& operation, Route& route) {
    Object* object = operation.location;
    File& file = *object->file;
    call.record.call = Call::H5Fclose;
    if (operation.by_library) call.record.flags |= format::Record::by_library;
    call.begin(file.scope, nullptr, file.name);
    // HDF5 refuses this close on the spot, so it is no collective.
    const bool doomed = object->kind == ObjectKind::file && !operation.by_library && file.objects > 0 &&
                        file.close_degree == File::CloseDegree::fails;
    bool last = false;
    {
        const Held held = call.hold();
        last = ends_file(held, *object);
        if (last && !doomed) mark_scopes(held, file, &call.record);
    }
    if (file.parallel && last) note_python_state(call.record);
    if (last) note_lone_close(file);
    const bool succeeded = call.perform(route);
    if (!succeeded && !operation.by_library) note_failed_flush(call.record, *object);
    guarded([&] {
        const Held held = call.hold();
        if (last) mark_scopes(held, file, succeeded ? &call.record : nullptr);
        if (succeeded) {
            if (last) end_file(held, file);
            remove_object(held, object);
        } else if (last && doomed && !file.lost_write) {
            // After a lost write, they may be objects whose own close has failed.
            note_open_objects(held, call, file);
        }
    });
    call.end(succeeded);
}

void close_all_files(const Library& library, const format::Record& by) {
    const Held held = Observed::hold();
    for (File* file : std::set(mpio_files(held))) {
        if (file->library != &library || file->process != this_thread.process) continue;
        mark_scopes(held, *file, &by);
        end_file(held, *file);
    }
}

}  // namespace rollcall::hdf5
