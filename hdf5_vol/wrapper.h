// What HDF5 holds in place of each object or request of the connector below, and the way down to that connector.
#pragma once

#include <memory>
#include <tuple>
#include <type_traits>

#include "below.h"

namespace rollcall::vol {

struct Wrapper {
    // Null for a null object.
    static Wrapper* around(const Below& below, void* inner, hdf5::Object* tracked = nullptr);
    static Wrapper& of(const void* object) { return *static_cast<Wrapper*>(const_cast<void*>(object)); }
    // After a close. An operation's context may still point here.
    void release();

    // What is known of the next object that HDF5 will wrap in this one's context.
    struct Next {
        const char* iterated = nullptr;
        const void* own_file = nullptr;
        hdf5::Object* refreshed = nullptr;
    };
    // Few wrappers need one, and a program may hold tens of thousands. Null if there is no memory.
    Next* expect();

    const Below& below;
    void* inner;
    hdf5::Object* tracked;  // null if its operations only pass through
    int users = 1;
    std::unique_ptr<Next> next = nullptr;
};

// These let null through, which some operations give for "the same as the other location".
inline void* inner_of(const void* object) { return object != nullptr ? Wrapper::of(object).inner : nullptr; }
inline hdf5::Object* tracked_of(const void* object) {
    return object != nullptr ? Wrapper::of(object).tracked : nullptr;
}

H5VL_wrap_class_t wrap_class();

template <class Result>
constexpr Result failure() {
    if constexpr (std::is_pointer_v<Result>) {
        return nullptr;
    } else {
        return -1;
    }
}

// Names a callback, as the first two arguments of the templates below.
#define ROLLCALL_BELOW(group, callback) &H5VL_class_t::group##_cls, &H5VL_##group##_class_t::callback

// Calls one callback of the connector below, and wraps the request that it may leave.
template <auto group, auto callback, class... Arguments>
auto call_below(const Below& below, Arguments... arguments) {
    const auto function = [&] {
        if constexpr (std::is_null_pointer_v<decltype(group)>) {
            return below.connector.*callback;
        } else {
            return below.connector.*group.*callback;
        }
    }();
    using Result = decltype(function(arguments...));
    const Result result = function != nullptr ? function(arguments...) : failure<Result>();
    using Last = std::tuple_element_t<sizeof...(Arguments) - 1, std::tuple<Arguments...>>;
    if constexpr (std::is_same_v<Last, void**>) {
        void** request = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
        if (request != nullptr && *request != nullptr) *request = Wrapper::around(below, *request);
    }
    return result;
}

// A callback that has only its object to unwrap.
template <auto group, auto callback, class... Rest>
herr_t pass(void* object, Rest... rest) {
    const Wrapper& wrapper = Wrapper::of(object);
    return call_below<group, callback>(wrapper.below, wrapper.inner, rest...);
}

}  // namespace rollcall::vol
