// A call of one of HDF5's symbols, and the ids that such calls have opened.
#pragma once

#include "hdf5/observed.h"
#include "process/arguments.h"

namespace rollcall::hdf5 {

inline Observer& observer() { return *rollcall_hdf5_observer_4(); }

class Wrapped final : public Route, public AnyArguments {
  public:
    Wrapped(Library& library, Call call, Word* words, void* real)
        : AnyArguments(call, words), which(call), library_(library), real_(real) {}

    bool perform() override {
        result = pass_to<Id>(real_);
        return succeeded();
    }
    // A function that returns an int leaves the upper half undefined.
    [[nodiscard]] bool succeeded() const {
        return (row.has(Trait::returns_id) ? result : static_cast<int>(result)) >= 0;
    }

    bool transfers_collectively() override { return library_.is_collective(id(Arg::transfer_list)); }
    Transferred transferred(std::size_t index) override {
        if (row.has(Arg::file_space))
            return {id(Arg::datatype), id(Arg::memory_space), id(Arg::file_space), get<const void*>(Arg::values)};
        if (!row.has(Arg::file_spaces)) return {};
        const auto own = [&](Arg role) { return get<const Id*>(role)[index]; };
        return {own(Arg::datatypes), own(Arg::memory_spaces), own(Arg::file_spaces),
                get<const void* const*>(Arg::buffers)[index]};
    }
    Id dataspace_of_transferred(std::size_t index) override {
        const Id dataset = row.has(Arg::locations) ? get<const Id*>(Arg::locations)[index] : id(Arg::location);
        return library_.ask<Id>(Query::H5Dget_space, dataset);
    }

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

    [[nodiscard]] Id id(Arg role) const { return get<Id>(role); }
    // Committing turns the type's own id into an object.
    [[nodiscard]] Id opened() const { return row.shape == Shape::h5_commit ? id(Arg::datatype) : result; }

    const Call which;
    Id result = -1;

  private:
    void file_name(char* name, std::size_t size) override { library_.ask(Query::H5Fget_name, opened(), name, size); }

    Library& library_;
    void* real_;
    ObjectKind kind_ = ObjectKind::file;
};

// The calling thread must be recording. Null if the id is not tracked.
[[gnu::always_inline]] inline Object* object_of(const Library& library, Id id) {
    return library.object(Observed::hold(), id);
}

inline void forget(const Held& held, Library& library, Id id) {
    library.objects(held).erase(library.objects(held).find(id));
}

inline void remember(Library& library, Id id, Object* object) {
    if (object == nullptr) return;
    object->id = id;
    const Held held = Observed::hold();
    // Ids start again after HDF5 has shut down.
    if (Object* stale = library.object(held, id)) remove_object(held, stale);
    forget(held, library, id);
    if (library.objects(held).insert(id, object) == nullptr) stop_recording("out of memory");
}

// Records the call as its shape asks, and returns its result.
Id dispatch(Call which, const char* symbol, Word* words, Caller caller);

}  // namespace rollcall::hdf5
