// Wraps HDF5's symbols: turns ids into objects and arguments into an operation.
#include <tuple>
#include <vector>

#include "hdf5/transfers.h"
#include "process/exports.h"

namespace rollcall::hdf5 {
namespace {

using Word = std::uintptr_t;
using Words = std::array<Word, 12>;

Observer& observer() { return *rollcall_hdf5_observer_1(); }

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

    bool transfers_collectively() override { return library_.is_collective(get('X')); }

    ObjectKind kind() override { return kind_ = kind_of_id(library_.ask(Query::H5Iget_type, opened())); }
    Id creation_list() override { return library_.ask<Id>(Query::H5Dget_create_plist, opened()); }
    Id dataspace() override {
        return library_.ask<Id>(kind_ == ObjectKind::dataset ? Query::H5Dget_space : Query::H5Aget_space, opened());
    }
    Id datatype() override { return library_.ask<Id>(Query::H5Aget_type, opened()); }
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

void remember(Library& library, Id id, Object* object) {
    if (object == nullptr) return;
    object->id = id;
    guarded([&] {
        const auto held = this_thread.recorder().hold();
        // Ids start again after HDF5 has shut down.
        if (Object* stale = std::exchange(library.objects[id], object)) remove_object(stale);
    });
}

// Needs the lock.
Object* find_object(const Library& library, Id id) {
    const auto found = library.objects.find(id);
    return found != library.objects.end() ? found->second : nullptr;
}

Object* object_of(const Library& library, Id id) {
    const auto held = this_thread.recorder().hold();
    return find_object(library, id);
}

// An iteration gives its callback an id of HDF5's own making, under which the program goes on to open things.
class Iteration {
  public:
    Iteration(Library& library, const Symbol& symbol, Words& words, const Operation& operation)
        : library_(library),
          operation_(operation),
          callback_(words[symbol.place['o']]),
          data_(words[symbol.place['o'] + 1]) {
        if (callback_ == 0) return;
        words[symbol.place['o']] = symbol.call == Call::H5Giterate ? reinterpret_cast<Word>(&step<Word>)
                                                                   : reinterpret_cast<Word>(&step<Word, Word>);
        words[symbol.place['o'] + 1] = reinterpret_cast<Word>(this);
    }
    ~Iteration() {
        if (adopted_ == 0 || !recording()) return;
        const auto held = this_thread.recorder().hold();
        if (const auto entry = library_.objects.extract(adopted_)) remove_object(entry.mapped());
    }
    Iteration(const Iteration&) = delete;
    Iteration& operator=(const Iteration&) = delete;

  private:
    template <class... Details>
    static int step(Id id, Details... details, Iteration* iteration) {
        if (!std::exchange(iteration->begun_, true)) iteration->adopt(id);
        return reinterpret_cast<int (*)(Id, Details..., Word)>(iteration->callback_)(id, details..., iteration->data_);
    }

    void adopt(Id id) {
        if (!recording() || object_of(library_, id) != nullptr) return;
        const ObjectKind kind = kind_of_id(library_.ask(Query::H5Iget_type, id));
        remember(library_, id,
                 observer().adopt(operation_.location, kind, operation_.name != nullptr ? operation_.name : "."));
        adopted_ = id;
    }

    Library& library_;
    const Operation& operation_;
    Word callback_;
    Word data_;
    Id adopted_ = 0;
    bool begun_ = false;
};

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

void observe_operation(Library& library, const Symbol& symbol, Wrapped& call, Words& words, Caller caller) {
    Operation operation;
    operation.call = symbol.call;
    std::int64_t number = 0;
    read_arguments(call, operation, number);
    // 0 is H5L_SAME_LOC.
    if (call.has('l')) operation.location = object_of(library, call.get('l') != 0 ? call.get('l') : call.get('L'));
    if (call.has('N') || call.has('L')) {
        operation.second = call.get('L') != 0 ? object_of(library, call.get('L')) : operation.location;
    }
    std::optional<Iteration> iteration;
    if (call.has('o') && operation.location != nullptr) iteration.emplace(library, symbol, words, operation);
    Object* opened = observer().observe(library, operation, call, caller.address, caller.stack);
    remember(library, call.opened(), opened);
}

void observe_transfer(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Object* one = call.has('k') ? nullptr : object_of(library, call.get('l'));
    std::vector<Object*> several;
    guarded([&] {
        const auto* ids = call.get<const Id*>('l');
        for (Id at = 0; ids != nullptr && at < call.get('k'); ++at) several.push_back(object_of(library, ids[at]));
    });
    observer().transfer(library, symbol.call, call.has('k') ? std::span(several) : std::span(&one, 1), call,
                        caller.address, caller.stack);
}

// Needs the lock.
void forget_list(const AccessList& list) {
    if (list.handle != nullptr && list.process == this_thread.process)
        this_thread.recorder().remove_handle(*list.handle);
}

void observe_close(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Recorder& recorder = this_thread.recorder();
    const Id id = call.get('l');
    Object* object = nullptr;
    bool is_list = false;
    {
        const auto held = recorder.hold();
        object = find_object(library, id);
        is_list = object == nullptr && library.access_lists.contains(id);
    }
    // After HDF5 has shut down, the question would print an error.
    if ((object == nullptr && !is_list) || (library.usable(id) && library.ask(Query::H5Iget_ref, id) > 1)) {
        call.perform();
        return;
    }
    const std::shared_ptr<File> file = object != nullptr && object->kind == ObjectKind::file ? object->file : nullptr;
    observer().observe(library, {.call = symbol.call, .location = object}, call, caller.address, caller.stack);
    if (!call.succeeded()) return;
    const auto held = recorder.hold();
    library.objects.erase(id);
    if (const auto list = library.access_lists.extract(id)) forget_list(list.mapped());
    // A strong close takes the file's objects with it.
    while (file && file->closed && file->newest != nullptr && file->newest->id != 0) {
        library.objects.erase(file->newest->id);
        remove_object(file->newest);
    }
}

// An access list with a communicator holds a duplicate of it, so making or copying one is collective.
void observe_access_list(Library& library, const Symbol& symbol, Wrapped& call, Word communicator, Caller caller) {
    Local& local = this_thread;
    Recorder& recorder = local.recorder();
    std::optional<format::Members> members;
    if (symbol.shape == Shape::h5_copy_list) {
        const auto held = recorder.hold();
        const auto list = library.access_lists.find(call.get('l'));
        const Object* file = find_object(library, call.get('l'));
        members = list != library.access_lists.end() ? list->second.members
                  : file != nullptr                  ? file->file->members
                                                     : std::nullopt;
    }
    if (symbol.shape == Shape::h5_copy_list && !members) {
        call.perform();
        return;
    }
    const ScopedFlag inside(local.inside_hdf5, true);
    Observed observed(library, symbol.call, local.site(caller));
    observed.enter(nullptr, nullptr, {});
    const bool succeeded = observed.perform(call);
    guarded([&] {
        if (!succeeded) return;
        if (!members) members = members_of(communicator);
        const auto held = recorder.hold();
        AccessList& list = library.access_lists[symbol.returns_id ? call.result : call.get('l')];
        list.members = members;
        if (list.handle == nullptr) list.handle = recorder.add_handle(format::HandleKind::access_list, observed.record);
        list.process = local.process;
    });
    observed.leave(succeeded);
}

void observe_file_id(Library& library, Wrapped& call) {
    if (!call.perform() || object_of(library, call.result) != nullptr) return;
    remember(library, call.result, observer().adopt(object_of(library, call.get('l')), ObjectKind::file, nullptr));
}

void observe_library_close(Library& library, const Symbol& symbol, Wrapped& call, Caller caller) {
    Local& local = this_thread;
    const ScopedFlag inside(local.inside_hdf5, true);
    Observed observed(library, symbol.call, local.site(caller));
    observed.enter(nullptr, nullptr, {});
    guarded([&] { close_all_files(library, observed.record); });
    observed.leave(call.perform());
    const auto held = local.recorder().hold();
    for (const auto& [id, object] : std::exchange(library.objects, {})) remove_object(object);
    for (const auto& [id, list] : std::exchange(library.access_lists, {})) forget_list(list);
    library.started = false;
}

Id dispatch(const Symbol& symbol, Words words, Caller caller) {
    Library* library = Library::called_from(caller.address);
    void* real = library != nullptr ? library->real(symbol.call, symbol.name) : nullptr;
    if (real == nullptr) [[unlikely]] {
        return -1;
    }
    Wrapped call(*library, symbol, words, real);
    const Shape shape = symbol.shape;
    const bool begins_use =
        shape == Shape::h5_file_open || shape == Shape::h5_file_delete || shape == Shape::h5_set_communicator;
    // HDF5 1.10 gives no better sign of its start.
    if ((begins_use || shape == Shape::h5_library_open) && !library->started) note_library_start(*library);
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
    } else if (shape == Shape::h5_read || shape == Shape::h5_write) {
        observe_transfer(*library, symbol, call, caller);
    } else {
        observe_operation(*library, symbol, call, words, caller);
    }
    return call.result;
}

// A program may repeat an H5Dread or H5Dwrite a million times a second, so those go round all that.
template <Call call>
class QuickTransfer {
  public:
    // Whatever is unusual is left to another function, which keeps this one's values in registers.
    [[gnu::always_inline]] static Id run(const Symbol& symbol, Caller caller, Word id, Word type, Word in_memory,
                                         Word in_file, Word list, Word data) {
        const auto key = transfer_key(call, caller.address, std::nullopt, id, list);
        if (int result = -1; repeat(key, result, id, type, in_memory, in_file, list, data)) [[likely]] {
            return result;
        }
        return from_elsewhere(id, type, in_memory, in_file, list, data, symbol, caller);
    }

  private:
    template <class... Arguments>
    [[gnu::always_inline]] static bool repeat(const TransferRepeats::Key& key, int& result, Arguments... arguments) {
        return repeat_transfer(key, call == Call::H5Dread, [&](void* real) {
            return (result = reinterpret_cast<int (*)(Arguments...)>(real)(arguments...)) >= 0;
        });
    }

    [[gnu::noinline]] static Id from_elsewhere(Word id, Word type, Word in_memory, Word in_file, Word list, Word data,
                                               const Symbol& symbol, Caller caller) {
        const Words words{id, type, in_memory, in_file, list, data};
        Local& local = this_thread;
        Library* library = Library::called_from(caller.address);
        if (library == nullptr || !library->in_use.load(std::memory_order_relaxed) || local.inside_hdf5 ||
            !recording()) {
            return dispatch(symbol, words, caller);
        }
        const format::SiteIndex site = local.site(caller);
        const bool direct = local.process->sites.classify(caller).origin == Origin::user;
        const auto key = transfer_key(call, caller.address, direct ? std::nullopt : std::optional(site), id, list);
        if (int result = -1; !direct && repeat(key, result, id, type, in_memory, in_file, list, data)) return result;

        Object* dataset = object_of(*library, static_cast<Id>(id));
        if (dataset == nullptr) return dispatch(symbol, words, caller);
        void* real = library->real(call, symbol.name);
        Wrapped route(*library, symbol, words, real);
        record_transfer(*library, call, {&dataset, 1}, route, site, Repeatable{key, real});
        return route.result;
    }
};

template <Call call>
struct Wrapper {
    template <class... Arguments>
    [[gnu::always_inline]] Id operator()(Arguments... arguments) const {
        if constexpr (call == Call::H5Dread || call == Call::H5Dwrite) {
            return QuickTransfer<call>::run(symbol, caller, arguments...);
        } else if constexpr (call == Call::H5open) {
            // Every use of a constant such as H5T_NATIVE_INT calls it, and only the first is of interest.
            Library* library = Library::called_from(caller.address);
            if (library == nullptr || !library->started.load(std::memory_order_relaxed)) [[unlikely]] {
                return dispatch(symbol, {}, caller);
            }
            return reinterpret_cast<Id (*)()>(library->real(call, symbol.name))();
        } else {
            return dispatch(symbol, {arguments...}, caller);
        }
    }

    const Symbol& symbol;
    Caller caller;
};

}  // namespace

#define ROLLCALL_ROW(symbol, count, ...)                                                    \
    ROLLCALL_EXPORT Id symbol(ROLLCALL_WORDS_##count(Word)) {                               \
        static constexpr Symbol described(#symbol, Call::symbol);                           \
        return Wrapper<Call::symbol>{described, ROLLCALL_CALLER}(ROLLCALL_WORDS_##count()); \
    }
ROLLCALL_HDF5_CALLS(ROLLCALL_ROW)

// Not recorded: it only outdates what is known of the list.
ROLLCALL_EXPORT int H5Pset_dxpl_mpio(Id list, int mode) {
    Library* library = Library::called_from(reinterpret_cast<std::uintptr_t>(__builtin_return_address(0)));
    if (library == nullptr || !library->has(Query::H5Pset_dxpl_mpio)) return -1;
    library->forget_transfer_mode(list);
    if (mode != 0) transfer_repeats.forget_all();
    return library->ask(Query::H5Pset_dxpl_mpio, list, mode);
}

}  // namespace rollcall::hdf5
