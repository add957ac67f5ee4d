// HDF5 opens a link's target as it opened the link's own file, on the same ranks, unless it is told otherwise.
#include "hdf5/links.h"

#include <cstring>

namespace rollcall::hdf5 {
namespace {

bool chooses_how_links_open(const Library& library, Id list) {
    if (!library.usable(list)) return false;
    // H5Pget_elink_fapl copies the list, and with it a communicator, which is collective.
    if (!library.has(Query::H5P_peek)) return true;
    void* properties = library.ask<void*>(Query::H5I_object, list);
    for (const char* property : {"external link fapl", "external link callback"}) {
        std::array<Id, 2> value{};  // an id, or a function and its data
        if (library.ask(Query::H5P_exist_plist, properties, property) <= 0) return false;
        library.ask(Query::H5P_peek, properties, property, value.data());
        if (value[0] > 0) return true;
    }
    return false;
}

// A call that makes, moves or deletes a link does not follow that link.
bool follows_link(const Operation& operation, const Target& target) {
    if (!target.direct) return true;
    if (!target.attribute.empty() || operation.name == nullptr) return false;
    const Call call = info(operation.call).operation;
    const Shape shape = info(operation.call).shape;
    const bool deletes_by_index = call == info(Call::H5Ldelete).operation && operation.number != nullptr;
    if (shape == Shape::h5_open && operation.number != nullptr) return true;
    if (std::strcmp(operation.name, ".") == 0) return false;
    return shape == Shape::h5_open || shape == Shape::h5_inquire || shape == Shape::h5_iterate ||
           call == info(Call::H5Oset_comment).operation || deletes_by_index;
}

}  // namespace

bool may_leave_file(const Library& library, const Operation& operation, const Target& target) {
    const File& file = *operation.location->file;
    if (!file.parallel || operation.call == Call::H5Fmount || operation.call == Call::H5Funmount) return false;
    return follows_link(operation, target) &&
           (file.mounts > 0 || file.caches_linked_files || chooses_how_links_open(library, operation.access));
}

bool has_left_file(const Operation& operation, const Target& target, Route& route) {
    const File& file = *operation.location->file;
    return file.parallel && follows_link(operation, target) && route.file_name_hash() != file.name_hash;
}

const std::shared_ptr<File>& files_beyond(const Held& /*held*/, File& file) {
    if (!file.beyond) {
        file.beyond = std::make_shared<File>();
        file.beyond->name = file.name;
        file.beyond->library = file.library;
        file.beyond->process = file.process;
        file.beyond->closed = true;  // so that no object's close passes for the file's
    }
    return file.beyond;
}

}  // namespace rollcall::hdf5
