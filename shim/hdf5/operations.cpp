// Decides which operations inside a file are collective, by HDF5's "Collective Calling Requirements".
#include "hdf5/describe.h"
#include "hdf5/links.h"
#include "hdf5/observed.h"

namespace rollcall::hdf5 {
namespace {

bool reads_collectively(const Observed& call, const Operation& operation, const File& file) {
    if (!file.parallel) return false;
    int for_this_call = 0;
    if (!file.collective_reads && call.library.usable(operation.access)) {
        call.library.ask(Query::H5Pget_all_coll_metadata_ops, operation.access, &for_this_call);
    }
    return file.collective_reads || for_this_call != 0;
}

bool is_contiguous(const Library& library, Id creation) {
    constexpr int contiguous = 1;
    return creation <= 0 || library.ask(Query::H5Pget_layout, creation) == contiguous;
}

void sequence_late(Observed& call, format::Scope& sequence, std::string_view text) {
    const Held held = call.hold();
    call.record.scope = sequence.number;
    if (call.record.signature == format::any_signature) sequence.flags |= format::Scope::loose;
    call.sequence_late(held, sequence, text);
}

// In a writable parallel file, opening a dataset that has no storage allocates it, and that is collective. There
// is no asking beforehand. It shows in a collective MPI call during the open, or in storage past the file's old end.
class Allocation final : public Undecided {
  public:
    Allocation(Observed& call, const Operation& operation, const Target& target)
        : call_(call), operation_(operation), file_(*operation.location->file), target_(target) {}

    void make_collective() override {
        if (std::exchange(done_, true)) return;
        guarded([&] {
            call_.record.call = info(Call::H5Dopen2).operation;
            call_.record.flags |= format::Record::allocates;
            const std::string text = describe(call_.library, operation_, target_, call_.record);
            const Held held = call_.hold();
            call_.sequence_late(held, *file_.scope, text);
        });
    }

    void check(Id creation, Route& route) {
        constexpr int early = 1;
        int when = early;
        call_.library.ask(Query::H5Pget_alloc_time, creation, &when);
        if (when == early || !is_contiguous(call_.library, creation)) return;
        const std::uint64_t offset = route.data_offset();
        if (offset == UINT64_MAX || offset < file_.end_at_open) return;
        const bool is_new = note_allocation(call_.hold(), file_, offset);
        if (is_new) make_collective();
    }

  private:
    Observed& call_;
    const Operation& operation_;
    File& file_;
    const Target& target_;
    bool done_ = false;
};

// What later operations on the object will need, asked now while its header is sure to be in HDF5's cache.
void inspect(Observed& call, const Operation& operation, Route& route, Object& object, Allocation* allocation) {
    const Library& library = call.library;
    if (object.kind == ObjectKind::dataset || object.kind == ObjectKind::attribute) {
        const OwnId own(library, Query::H5Sclose, operation.space != 0 ? 0 : route.dataspace());
        const Id space = operation.space != 0 ? operation.space : own.get();
        if (space > 0 && object.kind == ObjectKind::dataset) {
            object.dimensions = library.ask(Query::H5Sget_simple_extent_ndims, space);
        } else if (space > 0) {
            object.attribute->elements = library.ask<std::uint64_t>(Query::H5Sget_simple_extent_npoints, space);
        }
    }
    if (object.kind == ObjectKind::attribute) {
        const OwnId own(library, Query::H5Tclose, operation.type != 0 ? 0 : route.datatype());
        const Id type = operation.type != 0 ? operation.type : own.get();
        if (type > 0) add_member_names(library, type, object.attribute->members);
    }
    if (object.kind == ObjectKind::dataset) {
        const bool opened = info(operation.call).shape == Shape::h5_open;
        const OwnId own(library, Query::H5Pclose, opened ? route.creation_list() : 0);
        const Id creation = opened ? own.get() : operation.creation;
        object.filtered = creation > 0 && library.ask(Query::H5Pget_nfilters, creation) > 0;
        if (allocation != nullptr && creation > 0) allocation->check(creation, route);
        // A parallel create allocates at once, though the dataset's list still says "late" while it stays open.
        if (!opened && object.file->end_at_open != 0 && is_contiguous(library, creation)) {
            const std::uint64_t offset = route.data_offset();
            note_allocation(call.hold(), *object.file, offset);
        }
    }
}

Object* track(Observed& call, const Operation& operation, Route& route, const Target& target, bool elsewhere,
              Allocation* allocation) {
    const Object& location = *operation.location;
    const ObjectKind kind = route.kind();
    Object* object = nullptr;
    {
        const Held held = call.hold();
        object = add_object(held, elsewhere ? files_beyond(held, *location.file) : location.file, kind);
    }
    const File& file = *object->file;
    object->path = target.path;
    object->opened_at = call.record.path;
    if (kind == ObjectKind::attribute) {
        object->attribute = std::make_unique<Attribute>(target.attribute.empty() ? "(by index)" : target.attribute);
        if (target.attribute.empty()) object->path.clear();
        if (target.direct) object->address = location.address;
    }
    if (file.parallel && !file.asynchronous) {
        if (file.writable) inspect(call, operation, route, *object, allocation);
        // Under collective reads the question itself could communicate.
        if (kind != ObjectKind::attribute && !file.collective_reads) object->address = route.address();
    }
    return fit_object(call.hold(), object);
}

}  // namespace

Object* record_object_operation(Observed& call, const Operation& operation, Route& route) {
    const Shape shape = info(operation.call).shape;
    File& file = *operation.location->file;
    const bool reads = shape == Shape::h5_open || shape == Shape::h5_inquire || shape == Shape::h5_iterate;
    std::optional<Target> target;
    format::Scope* sequence = nullptr;
    std::string text;
    bool may_leave = false;
    guarded([&] {
        if (reads) {
            sequence = reads_collectively(call, operation, file) ? file.reads : nullptr;
        } else if (file.parallel && (file.writable || shape == Shape::h5_reopen || operation.call == Call::H5Fmount)) {
            sequence = file.scope;
        }
        const bool logged = !reads || sequence != nullptr || shape == Shape::h5_open;
        if (!logged && shape != Shape::h5_iterate) return;
        Target named(operation);
        may_leave = may_leave_file(call.library, operation, named);
        if (!logged) return;
        target = std::move(named);
        if (shape == Shape::h5_flush || shape == Shape::h5_reopen) {
            text = '/';  // any object stands for its file
        } else {
            text = sequence != nullptr ? describe(call.library, operation, *target, call.record) : target->subject();
        }
    });
    // Such a call joins the sequence afterwards, and only if what it opened shows that it stayed in the file.
    if (target) call.begin(file.scope, may_leave ? nullptr : sequence, text);
    if (!target || shape == Shape::h5_iterate) {
        // An iteration runs the program's own code, whose calls are recorded for themselves.
        if (target) call.end(true);
        const ScopedFlag inside(this_thread.inside_hdf5, shape != Shape::h5_iterate);
        const ScopedFlag elsewhere(iteration_may_leave_file, may_leave);
        route.perform();
        return nullptr;
    }

    Allocation allocation(call, operation, *target);
    const bool may_allocate =
        shape == Shape::h5_open && file.end_at_open != 0 && file.scope != nullptr && file.parallel;
    if (may_allocate && sequence == nullptr && !may_leave) this_thread.undecided = &allocation;
    const bool succeeded = call.perform(route);
    this_thread.undecided = nullptr;
    if (!succeeded && (shape == Shape::h5_flush || operation.call == Call::H5Dflush))
        note_failed_flush(call.record, *operation.location);

    Object* object = nullptr;
    guarded([&] {
        if (!succeeded) return;
        // A copy brings storage that no open allocated.
        if (call.record.call == Call::H5Ocopy) file.end_at_open = 0;
        if (operation.call == Call::H5Fmount) ++file.mounts;
        if (operation.extent != nullptr) ++file.resizes;
        if (operation.call == Call::H5Funmount && file.mounts > 0) --file.mounts;
        Object* linked = operation.second;
        if (linked != nullptr && linked->path.empty() && !linked->is_stand_in() && operation.second_name == nullptr) {
            linked->path = target->path;
        }
        if (shape == Shape::h5_reopen) {
            const Held held = call.hold();
            object = add_object(held, operation.location->file, ObjectKind::file);
        } else if (shape == Shape::h5_open || shape == Shape::h5_create || shape == Shape::h5_commit) {
            const bool elsewhere = file.asynchronous ? may_leave : has_left_file(operation, *target, route);
            if (may_leave && !elsewhere && sequence != nullptr) sequence_late(call, *sequence, text);
            object = track(call, operation, route, *target, elsewhere, may_allocate ? &allocation : nullptr);
        }
    });
    call.end(succeeded);
    return object;
}

}  // namespace rollcall::hdf5
