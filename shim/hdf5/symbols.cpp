// Turns a wrapped symbol's ids into objects, and its arguments into an operation.
#include <vector>

#include "hdf5/iteration.h"
#include "hdf5/wrapped.h"

namespace rollcall::hdf5 {
namespace {

void read_arguments(const Wrapped& call, Operation& operation, std::int64_t& number) {
    operation.name = call.get<const char*>(Arg::name);
    operation.second_name = call.get<const char*>(Arg::second_name);
    operation.attribute = call.get<const char*>(Arg::attribute);
    operation.second_text = call.get<const char*>(Arg::second_text);
    operation.text = call.get<const char*>(Arg::text);
    operation.type = call.id(Arg::datatype);
    operation.space = call.id(Arg::dataspace);
    operation.creation = call.id(Arg::creation_list);
    operation.access = call.id(Arg::access_list);
    operation.extent = call.get<const std::uint64_t*>(Arg::extent);
    operation.values = call.get<const void*>(Arg::values);
    number = call.row.has(Arg::flags) ? static_cast<int>(call.id(Arg::flags)) : call.id(Arg::index);
    if (call.row.has(Arg::flags) || call.row.has(Arg::index)) operation.number = &number;
}

void observe_operation(Library& library, Wrapped& call, Caller caller) {
    Operation operation;
    operation.call = call.which;
    std::int64_t number = 0;
    read_arguments(call, operation, number);
    // 0 is H5L_SAME_LOC.
    if (call.row.has(Arg::location))
        operation.location =
            object_of(library, call.id(Arg::location) != 0 ? call.id(Arg::location) : call.id(Arg::second_location));
    if (call.row.has(Arg::second_name) || call.row.has(Arg::second_location)) {
        operation.second =
            call.id(Arg::second_location) != 0 ? object_of(library, call.id(Arg::second_location)) : operation.location;
    }
    std::optional<Iteration> iteration;
    if (call.row.has(Arg::callback) && operation.location != nullptr) iteration.emplace(library, call, operation);
    Object* opened = observer().observe(library, operation, call, caller);
    remember(library, call.opened(), opened);
}

void observe_transfer(Library& library, Wrapped& call, Caller caller) {
    Object* one = call.row.has(Arg::location_count) ? nullptr : object_of(library, call.id(Arg::location));
    std::vector<Object*> several;
    guarded([&] {
        const auto* ids = call.get<const Id*>(Arg::locations);
        for (Id at = 0; ids != nullptr && at < call.id(Arg::location_count); ++at)
            several.push_back(object_of(library, ids[at]));
    });
    observer().transfer(library, call.which,
                        call.row.has(Arg::location_count) ? std::span(several) : std::span(&one, 1), call, caller);
}

void forget_list(const Held& held, const AccessList& list) {
    if (list.handle != nullptr && list.process == this_thread.process) held->remove_handle(*list.handle);
}

void observe_close(Library& library, Wrapped& call, Caller caller) {
    const Id id = call.id(Arg::location);
    Object* object = nullptr;
    bool is_list = false;
    {
        const Held held = Observed::hold();
        object = library.object(held, id);
        is_list = object == nullptr && library.access_lists(held).contains(id);
    }
    // After HDF5 has shut down, the question would print an error.
    if ((object == nullptr && !is_list) || (library.usable(id) && library.ask(Query::H5Iget_ref, id) > 1)) {
        call.perform();
        return;
    }
    const std::shared_ptr<File> file = object != nullptr && object->kind == ObjectKind::file ? object->file : nullptr;
    observer().observe(library, {.call = call.which, .location = object}, call, caller);
    if (!call.succeeded()) return;
    const Held held = Observed::hold();
    forget(held, library, id);
    if (const auto list = library.access_lists(held).extract(id)) forget_list(held, list.mapped());
    // A strong close takes the file's objects with it.
    if (!file || !file->closed || file->close_degree == File::CloseDegree::waits) return;
    if (!file->stand_ins.empty()) {
        library.objects(held).erase_if(
            [&](const Object* other) { return other->is_stand_in() && other->file == file; });
    }
    while (file->newest != nullptr && file->newest->id != 0) {
        forget(held, library, file->newest->id);
        remove_object(held, file->newest);
    }
}

// An access list with a communicator holds a duplicate of it, so making or copying one is collective.
void observe_access_list(Library& library, Wrapped& call, Caller caller) {
    Local& local = this_thread;
    std::optional<format::Members> members;
    if (call.row.shape == Shape::h5_copy_list) {
        const Held held = Observed::hold();
        const auto list = library.access_lists(held).find(call.id(Arg::location));
        const Object* file = library.object(held, call.id(Arg::location));
        members = list != library.access_lists(held).end() ? list->second.members
                  : file != nullptr                        ? file->file->members
                                                           : std::nullopt;
    }
    if (call.row.shape == Shape::h5_copy_list && !members) {
        call.perform();
        return;
    }
    const ScopedFlag inside(local.inside_hdf5, true);
    Observed observed(library, call.which, caller);
    observed.begin(nullptr, nullptr, {});
    const bool succeeded = observed.perform(call);
    guarded([&] {
        if (!succeeded) return;
        if (!members) members = members_of(call.get(Arg::comm));
        const Held held = Observed::hold();
        AccessList& list =
            library.access_lists(held)[call.row.has(Trait::returns_id) ? call.result : call.id(Arg::location)];
        list.members = members;
        if (list.handle == nullptr)
            list.handle = held->add_handle(
                {.kind = format::HandleKind::access_list, .call = observed.record.call, .path = observed.record.path});
        list.process = local.process;
    });
    observed.end(succeeded);
}

void observe_file_id(Library& library, Wrapped& call) {
    if (!call.perform() || object_of(library, call.result) != nullptr) return;
    remember(library, call.result,
             observer().adopt(object_of(library, call.id(Arg::location)), ObjectKind::file, nullptr));
}

void observe_library_close(Library& library, Wrapped& call, Caller caller) {
    Local& local = this_thread;
    const ScopedFlag inside(local.inside_hdf5, true);
    Observed observed(library, call.which, caller);
    observed.begin(nullptr, nullptr, {});
    guarded([&] { close_all_files(library, observed.record); });
    observed.end(call.perform());
    const Held held = Observed::hold();
    library.objects(held).each([&](Object* object) { remove_object(held, object); });
    library.objects(held).clear();
    for (const auto& [id, list] : std::exchange(library.access_lists(held), {})) forget_list(held, list);
    library.set_started(false);
}

}  // namespace

Id dispatch(Call which, const char* symbol, Word* words, Caller caller) {
    Library* library = Library::called_from(caller.return_address());
    void* real = library != nullptr ? library->real(which, symbol) : nullptr;
    if (real == nullptr) return -1;
    Wrapped call(*library, which, words, real);
    const Shape shape = call.row.shape;
    const bool begins_use =
        shape == Shape::h5_file_open || shape == Shape::h5_file_delete || shape == Shape::h5_set_communicator;
    if (begins_use && !library->has_started()) note_library_start(*library);
    if (begins_use) library->in_use = true;
    // HDF5 calls some of its own public functions, at times in the middle of an error or its shutdown.
    if (this_thread.inside_hdf5 || !library->in_use.load(std::memory_order_relaxed) || !recording()) {
        call.perform();
    } else if (shape == Shape::h5_close) {
        observe_close(*library, call, caller);
    } else if (shape == Shape::h5_set_communicator || shape == Shape::h5_copy_list) {
        observe_access_list(*library, call, caller);
    } else if (shape == Shape::h5_file_id) {
        observe_file_id(*library, call);
    } else if (shape == Shape::h5_library_close) {
        observe_library_close(*library, call, caller);
    } else if (shape == Shape::h5_read || shape == Shape::h5_write) {
        observe_transfer(*library, call, caller);
    } else {
        observe_operation(*library, call, caller);
    }
    return call.result;
}

}  // namespace rollcall::hdf5
