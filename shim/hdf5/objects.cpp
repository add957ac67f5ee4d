// Keeps each file's list of objects.
#include "hdf5/objects.h"

namespace rollcall::hdf5 {

Object* add_object(const Held& /*held*/, std::shared_ptr<File> file, ObjectKind kind) {
    auto* object = new Object;
    object->kind = kind;
    if (kind == ObjectKind::file) {
        object->path = '/';
        ++file->ids;
    } else {
        ++file->objects;
        object->older = std::exchange(file->newest, object);
        if (object->older != nullptr) object->older->newer = object;
    }
    object->file = std::move(file);
    return object;
}

void remove_object(const Held& /*held*/, Object* object) {
    File& file = *object->file;
    if (object->kind != ObjectKind::file) {
        --file.objects;
        (object->newer != nullptr ? object->newer->older : file.newest) = object->older;
        if (object->older != nullptr) object->older->newer = object->newer;
    } else if (!object->shadow) {
        --file.ids;
    }
    if (object->is_planned) ++memo_epoch;
    delete object;
}

std::string join_path(std::string_view base, const char* name) {
    std::string_view rest = name != nullptr ? name : "";
    std::string path(rest.starts_with('/') ? "/" : base);
    while (!path.empty() && !rest.empty()) {
        const std::string_view part = rest.substr(0, rest.find('/'));
        if (!part.empty() && part != ".") path.append(path.back() == '/' ? "" : "/").append(part);
        rest.remove_prefix(std::min(rest.size(), part.size() + 1));
    }
    return path;
}

}  // namespace rollcall::hdf5
