// Wraps HDF5's symbols: turns ids into objects and arguments into an operation.
#include <tuple>
#include <vector>

#include "hdf5/observed.h"
#include "recorder/exports.h"

namespace rollcall::hdf5 {
namespace {

using Word = std::uintptr_t;
using Words = std::array<Word, 12>;

struct Symbol {
    constexpr Symbol(const char* symbol, Call of) : name(symbol), call(of), shape(info(of).shape) {
        place.fill(-1);
        for (const char letter : info(of).arguments) place[letter] = static_cast<std::int8_t>(info(of).at(letter));
        returns_id = shape == Shape::h5_file_open || shape == Shape::h5_reopen || shape == Shape::h5_create ||
                     shape == Shape::h5_open || shape == Shape::h5_file_id || shape == Shape::h5_copy_list;
    }

    const char* name;
    Call call;
    Shape shape;
    bool returns_id = false;
    std::array<std::int8_t, 128> place{};
};

class Wrapped final : public Route {
  public:
    Wrapped(Library& library, const Symbol& symbol, const Words& words, void* real)
        : library_(library), symbol_(symbol), words_(words), real_(real) {}

    bool perform() override {
        using Function = Id (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);
        result = std::apply(reinterpret_cast<Function>(real_), words_);
        return succeeded();
    }
    // A function that returns an int leaves the upper half undefined.
    [[nodiscard]] bool succeeded() const { return (symbol_.returns_id ? result : static_cast<int>(result)) >= 0; }

    ObjectKind kind() override {
        const int type = library_.ask(Query::H5Iget_type, opened());
        constexpr std::array kinds{ObjectKind::file,     ObjectKind::file,  ObjectKind::group,
                                   ObjectKind::datatype, ObjectKind::group, ObjectKind::dataset};
        return kind_ = type >= 0 && type < std::ssize(kinds) ? kinds[type] : ObjectKind::attribute;
    }
    Id creation_list() override { return library_.ask<Id>(Query::H5Dget_create_plist, opened()); }
    Id dataspace() override {
        return library_.ask<Id>(kind_ == ObjectKind::dataset ? Query::H5Dget_space : Query::H5Aget_space, opened());
    }
    // Both versions of H5O_info_t begin with the file's number and the address.
    std::uint64_t address() override {
        constexpr unsigned basic_fields = 1;
        const Query query = library_.has(Query::H5Oget_info3) ? Query::H5Oget_info3 : Query::H5Oget_info2;
        std::array<std::uint64_t, 32> answer{};
        if (library_.has(query)) library_.ask(query, opened(), answer.data(), basic_fields);
        return answer[1];
    }
    std::uint64_t data_offset() override { return library_.ask<std::uint64_t>(Query::H5Dget_offset, opened()); }

    [[nodiscard]] bool has(char letter) const { return symbol_.place[letter] >= 0; }
    template <class T = Id>
    [[nodiscard]] T get(char letter) const {
        return std::bit_cast<T>(has(letter) ? words_[symbol_.place[letter]] : Word{0});
    }
    // Committing turns the type's own id into an object.
    [[nodiscard]] Id opened() const { return symbol_.shape == Shape::h5_commit ? get('t') : result; }

    Id result = -1;

  private:
    Library& library_;
    const Symbol& symbol_;
    const Words& words_;
    void* real_;
    ObjectKind kind_ = ObjectKind::file;
};

// Needs the lock.
Object* object_of(Library& library, Id id) {
    const auto found = library.objects.find(id);
    return found != library.objects.end() ? found->second : nullptr;
}

void remember(Library& library, Id id, Object* object) {
    guarded([&] {
        const auto held = this_thread.recorder().hold();
        // Ids start again after H5close.
        if (Object* stale = std::exchange(library.objects[id], object)) remove_object(stale);
    });
}

void read_arguments(const Wrapped& call, Operation& operation, std::int64_t& number) {
    operation.name = call.get<const char*>('n');
    operation.second_name = call.get<const char*>('N');
    operation.attribute = call.get<const char*>('a');
    operation.second_text = call.get<const char*>('A');
    operation.text = call.get<const char*>('y');
    operation.type = call.get('t');
    operation.space = call.get('s');
    operation.creation = call.get('c');
    operation.access = call.get('p');
    operation.extent = call.get<const std::uint64_t*>('e');
    operation.values = call.get<const void*>('b');
    number = call.has('f') ? static_cast<int>(call.get('f')) : call.get('i');
    if (call.has('f') || call.has('i')) operation.number = &number;
}

void observe_operation(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Operation operation;
    operation.call = symbol.call;
    std::int64_t number = 0;
    std::vector<Object*> datasets;
    const bool transfers = symbol.shape == Shape::h5_read || symbol.shape == Shape::h5_write;
    if (!transfers) read_arguments(call, operation, number);
    guarded([&] {
        const auto held = this_thread.recorder().hold();
        if (call.has('k')) {
            const auto* ids = call.get<const Id*>('l');
            for (Id at = 0; ids != nullptr && at < call.get('k'); ++at) datasets.push_back(object_of(library, ids[at]));
            operation.location = datasets.empty() ? nullptr : datasets.front();
        } else if (call.has('l')) {
            // 0 is H5L_SAME_LOC.
            operation.location = object_of(library, call.get('l') != 0 ? call.get('l') : call.get('L'));
        } else if (const auto list = library.access_lists.find(operation.access); list != library.access_lists.end()) {
            operation.communicator = list->second.communicator;
        }
        if (call.has('N') || call.has('L')) {
            operation.second = call.get('L') != 0 ? object_of(library, call.get('L')) : operation.location;
        }
    });
    if (transfers) {
        operation.transfer = call.get('X');
        operation.datasets = call.has('k') ? std::span(datasets) : std::span(&operation.location, 1);
    }
    Object* opened = rollcall_hdf5_observer_1()->observe(library, operation, call, caller.address, caller.stack);
    if (opened != nullptr) remember(library, call.opened(), opened);
}

void observe_close(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Recorder& recorder = this_thread.recorder();
    const Id id = call.get('l');
    Operation operation;
    operation.call = symbol.call;
    bool is_list = false;
    {
        const auto held = recorder.hold();
        operation.location = object_of(library, id);
        is_list = library.access_lists.contains(id);
    }
    const bool tracked = operation.location != nullptr || is_list;
    // After HDF5 has shut down, the question would print an error.
    if (!tracked || (library.usable(id) && library.ask(Query::H5Iget_ref, id) > 1)) {
        call.perform();
        return;
    }
    rollcall_hdf5_observer_1()->observe(library, operation, call, caller.address, caller.stack);
    if (!call.succeeded()) return;
    const auto held = recorder.hold();
    library.objects.erase(id);
    const auto list = library.access_lists.extract(id);
    if (list && list.mapped().handle != nullptr && list.mapped().process == this_thread.process) {
        recorder.remove_handle(*list.mapped().handle);
    }
}

// An access list with a communicator holds a duplicate of it, so making or copying one is collective.
void observe_access_list(Library& library, const Symbol& symbol, Wrapped& call, Word communicator, Caller caller) {
    Local& local = this_thread;
    Recorder& recorder = local.recorder();
    if (symbol.shape == Shape::h5_copy_list) {
        const auto held = recorder.hold();
        const auto list = library.access_lists.find(call.get('l'));
        const Object* file = object_of(library, call.get('l'));
        communicator = list != library.access_lists.end() ? list->second.communicator
                       : file != nullptr                  ? file->file->communicator
                                                          : 0;
    }
    if (communicator == 0) {
        call.perform();
        return;
    }
    const ScopedFlag inside(local.inside_hdf5, true);
    Operation operation;
    operation.call = symbol.call;
    Observed observed(library, operation, call, local.site(caller));
    observed.enter(nullptr, nullptr, {});
    const bool succeeded = observed.perform();
    guarded([&] {
        if (!succeeded) return;
        const auto held = recorder.hold();
        AccessList& list = library.access_lists[symbol.returns_id ? call.result : call.get('l')];
        list.communicator = communicator;
        if (list.handle == nullptr) list.handle = recorder.add_handle(format::HandleKind::access_list, observed.record);
        list.process = local.process;
    });
    observed.leave(succeeded);
}

void observe_file_id(Library& library, Wrapped& call) {
    if (!call.perform()) return;
    Object* member = nullptr;
    {
        const auto held = this_thread.recorder().hold();
        if (object_of(library, call.result) == nullptr) member = object_of(library, call.get('l'));
    }
    if (Object* file = rollcall_hdf5_observer_1()->adopt(member, ObjectKind::file))
        remember(library, call.result, file);
}

void observe_library_close(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Local& local = this_thread;
    const ScopedFlag inside(local.inside_hdf5, true);
    Operation operation;
    operation.call = symbol.call;
    Observed observed(library, operation, call, local.site(caller));
    observed.enter(nullptr, nullptr, {});
    guarded([&] { close_all_files(library, observed.record); });
    observed.leave(call.perform());
    const auto held = local.recorder().hold();
    for (const auto& [id, object] : std::exchange(library.objects, {})) remove_object(object);
    for (const auto& [id, list] : std::exchange(library.access_lists, {})) {
        if (list.handle != nullptr && list.process == local.process) local.recorder().remove_handle(*list.handle);
    }
}

Id dispatch(const Symbol& symbol, const Words& words, Caller caller) {
    Library* library = Library::called_from(caller.address);
    void* real = library != nullptr ? library->real(symbol.call, symbol.name) : nullptr;
    if (real == nullptr) [[unlikely]] {
        return -1;
    }
    Wrapped call(*library, symbol, words, real);
    const Shape shape = symbol.shape;
    const bool begins_use =
        shape == Shape::h5_file_open || shape == Shape::h5_file_delete || shape == Shape::h5_set_communicator;
    if (begins_use || shape == Shape::h5_library_open) note_library_start();
    if (begins_use) library->in_use = true;
    // HDF5 calls some of its own public functions, at times in the middle of an error or its shutdown.
    if (shape == Shape::h5_library_open || this_thread.inside_hdf5 ||
        !library->in_use.load(std::memory_order_relaxed) || !recording()) {
        call.perform();
    } else if (shape == Shape::h5_close) {
        observe_close(*library, symbol, call, caller);
    } else if (shape == Shape::h5_set_communicator || shape == Shape::h5_copy_list) {
        observe_access_list(*library, symbol, call, words[1], caller);
    } else if (shape == Shape::h5_file_id) {
        observe_file_id(*library, call);
    } else if (shape == Shape::h5_library_close) {
        observe_library_close(*library, symbol, call, caller);
    } else {
        observe_operation(*library, symbol, call, caller);
    }
    return call.result;
}

}  // namespace

#define ROLLCALL_ROW(symbol, count, ...)                                         \
    ROLLCALL_EXPORT Id symbol(ROLLCALL_WORDS_##count(Word)) {                    \
        static constexpr Symbol described(#symbol, Call::symbol);                \
        return dispatch(described, {ROLLCALL_WORDS_##count()}, ROLLCALL_CALLER); \
    }
ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)

}  // namespace rollcall::hdf5
