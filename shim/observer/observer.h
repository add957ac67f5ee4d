// What an HDF5 operation is, whether a symbol wrapper or the connector saw it. Both feed this one interface.
//
// The connector is another shared library, so only plain data crosses here.
#pragma once

#include <cstdint>
#include <span>

#include "common/caller.h"
#include "format/calls.h"
#include "format/hash.h"

namespace rollcall::hdf5 {

using Id = std::int64_t;  // hid_t
class Library;            // one loaded copy of HDF5
struct Object;            // an open file, group, dataset, datatype or attribute

enum class ObjectKind : std::uint8_t { file, group, datatype, dataset, attribute };

// From H5I_type_t, in which attributes have changed places between versions.
constexpr ObjectKind kind_of_id(int type) {
    constexpr std::array kinds{ObjectKind::file, ObjectKind::group, ObjectKind::datatype, ObjectKind::group,
                               ObjectKind::dataset};
    return type >= 1 && type <= std::ssize(kinds) ? kinds[type - 1] : ObjectKind::attribute;
}

// Anything but a read or write of a dataset. An id of 0 is H5P_DEFAULT, or not given.
struct Operation {
    Call call = Call::none;
    Object* location = nullptr;  // null for a file open, create or delete
    const char* name = nullptr;
    Object* second = nullptr;  // the source of a copy or hard link, or the destination of a move
    const char* second_name = nullptr;
    const char* attribute = nullptr;
    const char* second_text = nullptr;  // an attribute's new name, or the object that an external link points to
    const char* text = nullptr;         // a link's target, or a comment
    Id type = 0;
    Id space = 0;
    Id creation = 0;
    Id access = 0;
    const std::int64_t* number = nullptr;  // file flags, or an index or kind that must agree
    const std::uint64_t* extent = nullptr;
    const void* values = nullptr;  // what H5Awrite writes, in `type`
    bool by_library = false;       // a close that no call of the program asked for
};

// The arguments of a read or write for one of its datasets.
struct Transferred {
    Id type = 0;
    Id memory_space = 0;
    Id file_space = -1;  // negative for a chunk, which has none
    const void* buffer = nullptr;
};

// The way to the real operation, and to what it opened. None of the questions may read the file.
class Route {
  public:
    virtual bool perform() = 0;

    // Asked before a read or write in a parallel file.
    virtual bool transfers_collectively() { return false; }
    // Asked after one has succeeded there. The observer closes the dataspace.
    virtual Transferred transferred(std::size_t /*index*/) { return {}; }
    virtual Id dataspace_of_transferred(std::size_t /*index*/) { return 0; }

    // These are asked only after a successful open or create, of the new object.
    virtual ObjectKind kind() { return ObjectKind::file; }
    virtual Id creation_list() { return 0; }                    // of a dataset; the observer closes it
    virtual Id dataspace() { return 0; }                        // of a dataset or attribute; the observer closes it
    virtual Id datatype() { return 0; }                         // of an attribute; the observer closes it
    virtual std::uint64_t address() { return 0; }               // of its header, or 0
    virtual std::uint64_t data_offset() { return UINT64_MAX; }  // of a contiguous dataset, or all ones

    // Of the name under which HDF5 opened the file that holds it, or 0.
    std::uint64_t file_name_hash() {
        std::array<char, 4096> name{};
        file_name(name.data(), name.size() - 1);
        return name[0] != '\0' ? hash_text(name.data()) : 0;
    }

  protected:
    virtual void file_name(char* /*name*/, std::size_t /*size*/) {}

    ~Route() = default;
};

class Observer {
  public:
    // `address` is in the HDF5 library, or in code that calls it. Null if there is no such HDF5.
    virtual Library* library_at(std::uintptr_t address) noexcept = 0;

    // Records the operation around exactly one `route.perform()`, and returns what it opened, if that is tracked.
    // A close gives its object back, unless it fails. An operation on a null location is only performed.
    // It calls HDF5 before `perform` and after a success, and never for a close, so no error stack is cleared.
    virtual Object* observe(Library& library, const Operation& operation, Route& route, Caller caller) = 0;

    // The same for a read or write, of datasets that may be null.
    virtual void transfer(Library& library, Call call, std::span<Object* const> datasets, Route& route,
                          Caller caller) = 0;

    // An object in the same file as `neighbour` that no recorded call opened, such as an iteration's group or a
    // file's new id. `name` is its path from the neighbour, or null if that is not known.
    virtual Object* adopt(Object* neighbour, ObjectKind kind, const char* name) noexcept = 0;
    // Gives back an object that is dropped without a close.
    virtual void abandon(Object* object) noexcept = 0;

    virtual void library_starts(Library& library) noexcept = 0;

  protected:
    ~Observer() = default;
};

inline constexpr const char* observer_symbol = "rollcall_hdf5_observer_4";

}  // namespace rollcall::hdf5

extern "C" rollcall::hdf5::Observer* rollcall_hdf5_observer_4();
