// What is known of open HDF5 files and the objects in them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/library.h"
#include "observer/observer.h"
#include "process/process.h"

namespace rollcall::hdf5 {

struct File {
    // What a close of the last id does while objects are open.
    enum class CloseDegree : std::uint8_t { waits = 1, fails, closes_them };

    std::string name;
    const Library* library = nullptr;
    Process* process = nullptr;  // whose log its scopes are in
    format::Scope* scope = nullptr;
    format::Scope* reads = nullptr;
    format::PathIndex opened_at = format::PathIndex::unknown;
    std::optional<format::Members> members;  // of its communicator
    CloseDegree close_degree = CloseDegree::waits;
    bool mpio = false;
    bool parallel = false;  // open on more than one rank
    bool writable = false;
    bool collective_reads = false;
    bool caches_linked_files = false;  // so a link may lead to a file that an earlier call chose how to open
    // Its connector queues work, and any question about an object would wait until that is done. So none is asked.
    bool asynchronous = false;
    bool lost_paths = false;  // some object's was dropped for lack of room
    bool lost_write = false;  // for an error of the system's
    bool closed = false;
    bool open_at_finalize = false;
    // Storage from here on was allocated since the open. 0 if that says nothing about datasets.
    std::uint64_t end_at_open = 0;
    std::vector<std::uint64_t> allocated;  // offsets, in order
    std::uint64_t name_hash = 0;           // of the name that HDF5 gives for it, which a connector may have changed
    std::shared_ptr<File> beyond;
    format::LoneOpen* lone_open = nullptr;
    std::uint32_t resizes = 0;  // of any of its datasets
    int mounts = 0;
    int ids = 0;
    int objects = 0;
    Object* newest = nullptr;  // the objects, as a list
    std::vector<Object*> stand_ins;
};

struct Attribute {
    std::string name;
    std::uint64_t elements = 0;
    MemberNames members;  // of its type
};

struct Object {
    std::shared_ptr<File> file;
    // An attribute's is that of its object. Empty if it was not reached by name.
    std::string path;
    std::unique_ptr<Attribute> attribute;
    Id id = 0;  // where the symbol wrappers follow it
    std::uint64_t address = 0;
    format::Store* store = nullptr;  // of a dataset that has been accessed
    std::uint32_t resizes_seen = 0;  // by the store's extent
    std::uint32_t charge = 0;        // the bytes that it counts for
    std::uint32_t sharers = 0;       // of a stand-in: the open objects that it stands for
    ObjectKind kind = ObjectKind::file;
    std::uint8_t dimensions = 0;  // of a dataset
    bool filtered = false;
    bool is_planned = false;  // the plan of a transfer may point to it
    // The connector's handle on a file that the symbol wrappers follow. It only adds HDF5's own close.
    bool shadow = false;
    format::PathIndex opened_at = format::PathIndex::unknown;
    Object* older = nullptr;
    Object* newer = nullptr;

    [[nodiscard]] bool is_stand_in() const { return sharers != 0; }
};

Object* add_object(const Held& held, std::shared_ptr<File> file, ObjectKind kind);
void remove_object(const Held& held, Object* object);

// Keeps the objects within their share of ROLLCALL_MEMORY. Takes a new object, and returns it if there is room.
// Failing that, it returns a stand-in without a path, which like objects share. Failing that, it returns null, and this
// rank's calls on the file are compared no more.
Object* fit_object(const Held& held, Object* object);

// Notes that a dataset's storage begins here. False if that was known, or can no longer be told.
bool note_allocation(const Held& held, File& file, std::uint64_t offset);

// `name` under `base`, without "." and doubled slashes. Empty if the base is needed and is empty.
std::string join_path(std::string_view base, const char* name);

}  // namespace rollcall::hdf5
