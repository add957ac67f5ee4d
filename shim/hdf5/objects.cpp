// Keeps each file's list of objects, and bounds the memory that they take.
#include "hdf5/objects.h"

#include <algorithm>

namespace rollcall::hdf5 {
namespace {

struct Usage {
    std::size_t objects = 0;  // with those that share a stand-in, each of which still costs its route an entry
    std::size_t bytes = 0;
};

Usage& usage(const Held& /*held*/) {
    static constinit Usage in_process;
    return in_process;
}

// With the default ROLLCALL_MEMORY, 30,720 objects and 512 KiB. The routes' entries take the rest of what the log
// leaves.
Usage room(const Held& held) {
    const std::size_t handles = held->header.sections[format::handles].capacity;
    return {.objects = handles * 15 / 4, .bytes = handles * 64};
}

std::size_t bytes_of(const Object& object) {
    constexpr std::size_t tree_node = 32;
    std::size_t bytes = sizeof(Object) + object.path.capacity();
    if (!object.attribute) return bytes;
    for (const std::string& name : object.attribute->members) bytes += tree_node + sizeof(name) + name.capacity();
    return bytes + sizeof(Attribute) + object.attribute->name.capacity();
}

void note_lost_detail(const Held& held) { held->header.flags |= format::Header::untracked; }

Object* share_stand_in(const Held& held, Object* object) {
    File& file = *object->file;
    file.lost_paths = true;
    const auto like = std::ranges::find_if(file.stand_ins, [&](const Object* other) {
        return other->kind == object->kind && other->dimensions == object->dimensions &&
               other->filtered == object->filtered;
    });
    if (like == file.stand_ins.end()) {
        file.stand_ins.push_back(object);
        std::string().swap(object->path);
        object->address = 0;
        object->sharers = 1;
        return object;
    }
    Object* stand_in = *like;
    ++stand_in->sharers;
    ++file.objects;
    ++usage(held).objects;
    remove_object(held, object);
    return stand_in;
}

// The ranks need not run out of room together, so a sequence that lacks some calls would pass for a fault. As a serial
// file's, the scope is missing from this rank's log, which a log that has lost scopes is not blamed for.
void stop_comparing(const Held& /*held*/, File& file) {
    if (!std::exchange(file.parallel, false)) return;
    for (format::Scope* scope : {file.scope, file.reads}) {
        if (scope == nullptr) continue;
        scope->kind = format::ScopeKind::hdf5_serial_file;
        scope->members = {};
        scope->flags &= ~format::Scope::writable;
    }
}

}  // namespace

Object* add_object(const Held& held, std::shared_ptr<File> file, ObjectKind kind) {
    auto* object = new Object;
    object->kind = kind;
    if (kind == ObjectKind::file) {
        object->path = '/';
        ++file->ids;
    } else {
        ++file->objects;
        ++usage(held).objects;
        object->older = std::exchange(file->newest, object);
        if (object->older != nullptr) object->older->newer = object;
    }
    object->file = std::move(file);
    return object;
}

void remove_object(const Held& held, Object* object) {
    File& file = *object->file;
    if (object->kind != ObjectKind::file) {
        --file.objects;
        --usage(held).objects;
        if (object->is_stand_in() && --object->sharers > 0) return;
        usage(held).bytes -= object->charge;
        std::erase(file.stand_ins, object);
        (object->newer != nullptr ? object->newer->older : file.newest) = object->older;
        if (object->older != nullptr) object->older->newer = object->newer;
    } else if (!object->shadow) {
        --file.ids;
    }
    if (object->is_planned) ++memo_epoch;
    delete object;
}

Object* fit_object(const Held& held, Object* object) {
    Usage& used = usage(held);
    const Usage most = room(held);
    const std::size_t bytes = bytes_of(*object);
    // An attribute cannot do without its name and type, so some room is kept for those.
    const bool can_share = object->kind != ObjectKind::attribute;
    if (used.objects <= most.objects && used.bytes + bytes <= (can_share ? most.bytes / 4 * 3 : most.bytes)) {
        object->charge = static_cast<std::uint32_t>(bytes);
        used.bytes += bytes;
        return object;
    }
    note_lost_detail(held);
    if (used.objects <= most.objects && can_share) return share_stand_in(held, object);
    stop_comparing(held, *object->file);
    remove_object(held, object);
    return nullptr;
}

bool note_allocation(const Held& held, File& file, std::uint64_t offset) {
    // Allocation is collective, so every rank reaches this number in the same call.
    constexpr std::size_t most = 32768;
    const auto place = std::ranges::lower_bound(file.allocated, offset);
    if (place != file.allocated.end() && *place == offset) return false;
    if (file.allocated.size() < most) {
        file.allocated.insert(place, offset);
        return true;
    }
    note_lost_detail(held);
    file.end_at_open = 0;
    std::vector<std::uint64_t>().swap(file.allocated);
    return false;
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
