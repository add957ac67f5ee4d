// Wraps and unwraps the objects for which HDF5 makes ids by itself.
#include "wrapper.h"

#include <new>
#include <utility>

namespace rollcall::vol {
namespace {

// What HDF5 keeps during an operation, to wrap the objects that it makes ids for by itself.
struct Context {
    Wrapper* owner;
    void* inner;
};

// Without an inner context, it is the owner's address plus one, which no allocation has.
void* bare_context(Wrapper& owner) { return reinterpret_cast<char*>(&owner) + 1; }

Context read_context(void* context) {
    if (reinterpret_cast<std::uintptr_t>(context) % 2 == 0) return *static_cast<Context*>(context);
    return {&Wrapper::of(static_cast<char*>(context) - 1), nullptr};
}

void* get_object(const void* object) {
    const Wrapper& wrapper = Wrapper::of(object);
    const auto get = wrapper.below.connector.wrap_cls.get_object;
    return get != nullptr ? get(wrapper.inner) : wrapper.inner;
}

// HDF5 asks for one in every operation, so over the native connector none is allocated.
herr_t get_context(const void* object, void** context) {
    Wrapper& wrapper = Wrapper::of(object);
    void* inner = nullptr;
    const auto get = wrapper.below.connector.wrap_cls.get_wrap_ctx;
    if (get != nullptr && get(wrapper.inner, &inner) < 0) return -1;
    *context = inner != nullptr ? new (std::nothrow) Context{&wrapper, inner} : bare_context(wrapper);
    ++wrapper.users;
    return *context != nullptr ? 0 : -1;
}

herr_t free_context(void* context) {
    const auto [owner, inner] = read_context(context);
    const auto free_inner = owner->below.connector.wrap_cls.free_wrap_ctx;
    const herr_t result = inner != nullptr && free_inner != nullptr ? free_inner(inner) : 0;
    if (inner != nullptr) delete static_cast<Context*>(context);
    if (--owner->users == 0) delete owner;
    return result;
}

hdf5::Object* adopt(Wrapper& owner, const void* object, H5I_type_t type) {
    Wrapper::Next unknown;
    Wrapper::Next& next = owner.next ? *owner.next : unknown;
    if (next.refreshed != nullptr) return std::exchange(next.refreshed, nullptr);
    // HDF5 also wraps each file once for its own use, and that is no id.
    if (owner.tracked == nullptr || (type == H5I_FILE && std::exchange(next.own_file, nullptr) != object))
        return nullptr;
    return owner.below.host.observer->adopt(owner.tracked, hdf5::kind_of_id(type),
                                            std::exchange(next.iterated, nullptr));
}

void* wrap_object(void* object, H5I_type_t type, void* context) {
    const auto [owner, inner_context] = read_context(context);
    const auto wrap = owner->below.connector.wrap_cls.wrap_object;
    void* inner = wrap != nullptr && inner_context != nullptr ? wrap(object, type, inner_context) : object;
    return Wrapper::around(owner->below, inner, inner != nullptr ? adopt(*owner, object, type) : nullptr);
}

void* unwrap_object(void* object) {
    Wrapper& wrapper = Wrapper::of(object);
    const auto unwrap = wrapper.below.connector.wrap_cls.unwrap_object;
    void* inner = unwrap != nullptr ? unwrap(wrapper.inner) : wrapper.inner;
    if (inner == nullptr) return nullptr;
    if (wrapper.tracked != nullptr) wrapper.below.host.observer->abandon(wrapper.tracked);
    wrapper.release();
    return inner;
}

}  // namespace

Wrapper* Wrapper::around(const Below& below, void* inner, hdf5::Object* tracked) {
    return inner != nullptr ? new (std::nothrow) Wrapper{below, inner, tracked} : nullptr;
}

Wrapper::Next* Wrapper::expect() {
    if (!next) next.reset(new (std::nothrow) Next);
    return next.get();
}

void Wrapper::release() {
    tracked = nullptr;
    if (--users == 0) delete this;
}

H5VL_wrap_class_t wrap_class() { return {get_object, get_context, wrap_object, unwrap_object, free_context}; }

}  // namespace rollcall::vol
