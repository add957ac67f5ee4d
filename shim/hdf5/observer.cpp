// The one entry through which both routes record an HDF5 operation.
#include "hdf5/links.h"
#include "hdf5/transfers.h"
#include "process/exports.h"

namespace rollcall::hdf5 {
namespace {

// An operation that reaches the connector from inside a wrapped symbol has been recorded already.
Object* pass_nested(const Operation& operation, Route& route) {
    const Shape shape = info(operation.call).shape;
    if (!route.perform()) return nullptr;
    Object* shadow = nullptr;
    guarded([&] {
        const Held held = Observed::hold();
        if (shape == Shape::h5_close && operation.location != nullptr) remove_object(held, operation.location);
        if (shape != Shape::h5_file_open || file_being_opened == nullptr) return;
        shadow = new Object;
        shadow->file = *file_being_opened;
        shadow->shadow = true;
    });
    return shadow;
}

[[gnu::noinline]] void transfer_anew(Library& library, Call call, std::span<Object* const> datasets, Route& route,
                                     Caller caller) {
    if (datasets.empty() || datasets[0] == nullptr || this_thread.inside_hdf5 || !recording()) {
        route.perform();
    } else {
        record_any_transfer(library, call, datasets, route, caller);
    }
}

class RecordingObserver final : public Observer {
  public:
    Library* library_at(std::uintptr_t address) noexcept override { return Library::called_from(address); }

    Object* observe(Library& library, const Operation& operation, Route& route, Caller caller) override {
        const Shape shape = info(operation.call).shape;
        const bool opens_file = shape == Shape::h5_file_open || shape == Shape::h5_file_delete;
        Object* location = operation.location;
        const bool tracked = opens_file ? operation.name != nullptr : location != nullptr;
        if (!tracked || !recording() || (!opens_file && location->shadow && shape != Shape::h5_close)) {
            route.perform();
            return nullptr;
        }
        Local& local = this_thread;
        if (local.inside_hdf5) return pass_nested(operation, route);
        const ScopedFlag inside(local.inside_hdf5, true);
        if (opens_file) {
            Observed call(library, operation.call, caller);
            return record_file_open(call, operation, route);
        }
        const bool unusual = is_unusual(*location->file);
        const bool quiet = shape == Shape::h5_close && location->kind != ObjectKind::file && !closes_file(*location);
        if (quiet && !unusual) return close_quietly(library, operation, route, caller);

        Observed call(library, operation.call, caller);
        if (unusual) [[unlikely]] {
            note_unusual_use(call.record, *location, operation.by_library);
            if (quiet) return close_quietly(library, operation, route, caller);
        }
        if (shape != Shape::h5_close) return record_object_operation(call, operation, route);
        record_file_close(call, operation, route);
        return nullptr;
    }

    void transfer(Library& library, Call call, std::span<Object* const> datasets, Route& route,
                  Caller caller) override {
        TransferPlan* plan = usually(datasets.size() == 1) ? remembered_transfer(guess_stack(caller), call) : nullptr;
        if (plan != nullptr && usually(plan->dataset == datasets[0])) {
            RepeatedTransfer repeated(*plan, caller);
            if (repeated.enter_if_plain()) return repeated.perform(plan->is_timed, [&] { return route.perform(); });
        }
        transfer_anew(library, call, datasets, route, caller);
    }

    Object* adopt(Object* neighbour, ObjectKind kind, const char* name) noexcept override {
        Object* object = nullptr;
        if (neighbour == nullptr || neighbour->shadow || !recording()) return object;
        guarded([&] {
            const Held held = Observed::hold();
            const bool elsewhere = iteration_may_leave_file && kind != ObjectKind::file;
            object = add_object(held, elsewhere ? files_beyond(held, *neighbour->file) : neighbour->file, kind);
            if (name != nullptr) object->path = join_path(neighbour->path, name);
        });
        return object;
    }

    void abandon(Object* object) noexcept override {
        if (object == nullptr || !recording()) return;
        const Held held = Observed::hold();
        remove_object(held, object);
    }

    void library_starts(Library& library) noexcept override { note_library_start(library); }

  private:
    static bool closes_file(const Object& object) { return ends_file(Observed::hold(), object); }

    // Objects may be closed at different moments on different ranks, so their closes are not logged.
    Object* close_quietly(Library& library, const Operation& operation, Route& route, Caller caller) {
        Object& object = *operation.location;
        if (route.perform()) {
            abandon(&object);
        } else if (object.kind == ObjectKind::dataset && !operation.by_library) {
            Observed call(library, Call::H5Dclose, caller);
            call.record.serial = this_thread.recorder().header().calls;
            note_failed_flush(call.record, object);
        }
        return nullptr;
    }
};

constinit RecordingObserver recording_observer;

}  // namespace
}  // namespace rollcall::hdf5

ROLLCALL_EXPORT rollcall::hdf5::Observer* rollcall_hdf5_observer_4() { return &rollcall::hdf5::recording_observer; }
