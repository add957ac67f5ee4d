// Follows a parallel file from its open to its close, and decides which calls on it are collective.
#include "netcdf/dispatch.h"

#include "common/file_identity.h"
#include "mpi/real_function.h"
#include "mpi/state.h"
#include "netcdf/library.h"
#include "netcdf/refusals.h"
#include "process/python_events.h"
#include "process/threads.h"
#include "recorder/call_guard.h"

namespace rollcall::netcdf {
namespace {

// The library that this thread is inside. Its own calls of wrapped functions may be jumps, which show no caller.
[[gnu::tls_model("initial-exec")]] constinit thread_local const Library* inside = nullptr;

class Wrapped : public AnyArguments {
  public:
    Wrapped(Library& of, Call call, Word* given, void* real)
        : AnyArguments(call, given), library(of), which(call), words(given), real_(real) {}

    void perform() {
        const Library* outer = std::exchange(inside, &library);
        status = pass_to<int>(real_);
        inside = outer;
    }
    [[nodiscard]] int ncid() const { return get<int>(Arg::ncid); }
    [[nodiscard]] int group() const { return library.group_of(ncid()); }

    Library& library;
    const Call which;
    Word* const words;
    int status = 0;

  private:
    void* real_;
};

Held hold() { return this_thread.recorder().hold(); }

// The path is found before the depth is read, since that may end calls that a longjmp has left.
CallGuard guard_for(Call call, Caller caller) {
    const format::PathIndex path = path_of(caller);
    return {this_thread.recorder(), *this_thread.thread, caller, call, path, this_thread.thread->depth};
}

void finish(const Wrapped& call, CallGuard& guard, const Description& description, File* file) {
    guarded([&] {
        const SavedErrno saved;
        if (call.status == 0) return file != nullptr ? note_success(hold(), guard.record, description, *file) : void();
        const char* message = call.library.message(call.status);
        note_failure(hold(), guard.record, description, file, NetcdfStatus{call.status}, message);
    });
    guard.leave(call.status == 0);
}

Word communicator_of(const Wrapped& call, const mpi::Abi& abi) {
    static constinit mpi::RealFunction from_fortran("PMPI_Comm_f2c");
    if (call.row.has(Arg::comm)) return abi.handle(call.get(Arg::comm));
    // Where handles are integers, Fortran's are the same.
    if (abi.handle_size != sizeof(Word)) return abi.handle(call.get(Arg::fortran_comm));
    const auto convert = reinterpret_cast<Word (*)(int)>(from_fortran.address());
    return convert != nullptr ? convert(call.get<int>(Arg::fortran_comm)) : abi.comm_null;
}

// Like MPI_File_open, it is a collective of its communicator, and the file is named by its place there.
void record_open(Wrapped& call, mpi::State& state, Caller caller) {
    const auto* name = call.get<const char*>(Arg::name);
    const bool has_mpi = state.recorder.header().stage != format::Stage::finalized;
    const Word communicator = has_mpi ? communicator_of(call, state.abi) : state.abi.comm_null;
    format::Scope* parent = state.scope_of(hold(), communicator);
    std::optional<FileIdentity> identity;
    if (parent != nullptr && name != nullptr) guarded([&] { identity.emplace(name); });
    if (!identity) return call.perform();

    // NC_NOCLOBBER and the formats, or for an open NC_WRITE. Other bits are obsolete, or hints.
    const bool creates = call.row.name.find("create") != std::string_view::npos;
    const int mode = call.get<int>(Arg::flags) & (creates ? 0x1324 : 1);
    CallGuard guard = guard_for(call.row.operation, caller);
    guard.record.tag = mode;
    guard.record.signature = identity->place;
    guard.record.extra = identity->inode;
    guard.enter(hold(), *parent, identity->path);
    note_python_state(guard.record);
    call.perform();
    guarded([&] {
        const int* ncid = call.get<const int*>(Arg::new_ncid);
        if (call.status != 0 || ncid == nullptr) return;
        const auto file = std::make_shared<File>();
        file->name = name;
        file->writable = creates || mode != 0;
        file->classic = call.library.is_classic(*ncid);
        const std::uint64_t inode = inode_of(identity->path);
        const Held held = hold();
        if (format::Record* logged = guard.in_ring()) logged->extra = inode;
        held->incidents.mark_recovered(guard.record, hash_text(file->name));
        file->scope = held->scopes.open(format::ScopeKind::netcdf_file, mix(parent->id, guard.record.position),
                                        parent->members, guard.record, file->name);
        if (file->scope == nullptr) return;
        if (file->writable) file->scope->flags |= format::Scope::writable;
        call.library.files(held)[call.library.file_of(*ncid)] = file;
        call.library.in_use = true;
    });
    finish(call, guard, {}, nullptr);
}

// The id is forgotten first: once the library has freed it, another thread may be given it.
void record_close(Wrapped& call, File& file, Caller caller) {
    CallGuard guard = guard_for(call.which, caller);
    guard.record.scope = file.scope->number;
    {
        const Held held = hold();
        call.library.files(held).erase(call.library.file_of(call.ncid()));
        guard.enter(held, file.name);
        Scopes::mark_closed(*file.scope, guard.record);
    }
    if (file.scope->members.size > 1) note_python_state(guard.record);
    call.perform();
    guarded([&] { hold()->scopes.release(*std::exchange(file.scope, nullptr)); });
    finish(call, guard, {}, &file);
}

bool is_transfer(Shape shape) { return shape == Shape::nc_write || shape == Shape::nc_read; }

bool is_collective(const Held& /*held*/, const Wrapped& call, const File& file) {
    // A file that is only read refuses changes on the spot, and has nothing to synchronise.
    if (!is_transfer(call.row.shape) && call.row.shape != Shape::nc_wait)
        return call.row.has(Trait::collective) && file.writable;
    if (call.row.api == Api::pnetcdf) return call.row.has(Trait::collective);
    if (file.classic) return file.collective;
    const auto variable = file.variables.find({call.group(), call.get<int>(Arg::varid)});
    return variable != file.variables.end() && variable->second.collective;
}

void learn_name(const Wrapped& call, File& file) {
    const char* name = nullptr;
    for (const Arg role : {Arg::name, Arg::second_name, Arg::found_name}) {
        if (call.row.has(role)) name = call.get<const char*>(role);
    }
    const auto id_of = [&](Arg given, Arg returned) {
        const int* id = call.get<const int*>(returned);
        return call.row.has(given) ? std::optional(call.get<int>(given)) : id ? std::optional(*id) : std::nullopt;
    };
    if (name == nullptr) return;
    if (const std::optional<int> id = id_of(Arg::dimid, Arg::new_dimid)) {
        const Held held = hold();
        file.dimensions[*id] = name;
    } else if (const std::optional<int> varid = id_of(Arg::varid, Arg::new_varid)) {
        const std::string prefix = call.library.group_prefix(call.ncid());
        const Held held = hold();
        Variable& variable = file.variables[{call.group(), *varid}];
        variable.name = prefix + name;
        if (!call.row.has(Arg::dimids)) return;
        variable.type = call.get<int>(Arg::xtype);
        variable.dimensions = call.get<int>(Arg::ndims);
    }
}

// netCDF-4 makes a variable's access collective as it is given a filter.
bool may_add_filter(Call call) {
    using enum NetcdfRow;
    constexpr std::array rows{nc_def_var_deflate, nc_def_var_fletcher32, nc_def_var_szip, nc_def_var_filter};
    return std::ranges::any_of(rows, [call](NetcdfRow row) { return netcdf_call(row) == call; });
}

void learn_mode(const Wrapped& call, File& file, std::uint64_t serial) {
    const int varid = call.get<int>(Arg::varid);
    const bool filtered = may_add_filter(call.which) && !file.classic && call.library.has_filters(call.ncid(), varid);
    if (!filtered && call.row.shape != Shape::nc_access && call.row.shape != Shape::nc_mode) return;
    const Held held = hold();
    file.mode_changed = serial;
    if (call.row.shape == Shape::nc_mode) return;
    (file.classic ? file.collective : file.variables[{call.group(), varid}].collective) =
        filtered || call.get<int>(Arg::setting) != 0;
}

void enter(CallGuard& guard, const Wrapped& call, const File& file, Description& description) {
    const Held held = hold();
    guarded([&] { description = describe(call.which, call.words, file, call.group()); });
    if (file.scope != nullptr) guard.record.scope = file.scope->number;
    if (file.scope == nullptr || !is_collective(held, call, file) || held->header.stage == format::Stage::finalized)
        return guard.enter(held, description.text);
    const bool transfers = is_transfer(call.row.shape);
    if (transfers && call.row.api == Api::netcdf) guard.record.flags |= format::Record::collective;
    // PnetCDF lets ranks transfer different variables in one call.
    guard.record.signature = transfers && file.classic ? 0 : description.arguments;
    guard.record.tag = static_cast<std::int32_t>(description.values);
    guard.enter(held, *file.scope, description.text);
}

void record_call(Wrapped& call, File& file, Caller caller) {
    // Such a look-up is of interest only for the name that it shows.
    if (call.row.shape == Shape::nc_inquire && !call.row.has(Trait::blocks)) {
        call.perform();
        if (call.status == 0) guarded([&] { learn_name(call, file); });
        return;
    }
    CallGuard guard = guard_for(call.which, caller);
    Description description;
    enter(guard, call, file, description);
    call.perform();
    if (call.status == 0 && !is_transfer(call.row.shape)) {
        guarded([&] {
            learn_name(call, file);
            learn_mode(call, file, guard.record.serial);
        });
    }
    finish(call, guard, description, &file);
}

// netCDF calls its own public functions, and PnetCDF's.
bool is_nested() {
    const format::Thread& thread = *this_thread.thread;
    return thread.depth > 0 && is_netcdf(thread.frames[thread.depth - 1].record.call);
}

std::shared_ptr<File> file_of(const Wrapped& call) {
    const Held held = hold();
    const auto found = call.library.files(held).find(call.library.file_of(call.ncid()));
    return found != call.library.files(held).end() ? found->second : nullptr;
}

}  // namespace

int dispatch(Call which, const char* symbol, Word* words, Caller caller) {
    Library* library =
        Library::called_from(info(which).api, inside != nullptr ? inside->address() : caller.return_address());
    void* real = library != nullptr ? library->real(which, symbol) : nullptr;
    if (real == nullptr) {
        // Some other library has a function of this name.
        real = find_symbol(symbol, symbol);
        return real != nullptr ? AnyArguments(which, words).pass_to<int>(real)
                               : static_cast<int>(NetcdfStatus::not_built);
    }
    Wrapped call(*library, which, words, real);
    const bool opens = call.row.shape == Shape::nc_open;
    mpi::State* state = opens || library->in_use ? mpi::current_state() : nullptr;
    if (state == nullptr || !recording() || is_nested()) {
        call.perform();
    } else if (opens) {
        record_open(call, *state, caller);
    } else if (const std::shared_ptr<File> file = file_of(call)) {
        call.row.shape == Shape::nc_close ? record_close(call, *file, caller) : record_call(call, *file, caller);
    } else {
        call.perform();
    }
    return call.status;
}

}  // namespace rollcall::netcdf
