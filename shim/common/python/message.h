// Words an exception's message from its fields, since calling `str()` would need the GIL.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "common/python/layout.h"
#include "common/python/objects.h"
#include "common/python/text.h"

namespace rollcall::python {

inline constexpr std::size_t max_message_bytes = 300;

namespace detail {

template <class Memory>
std::string describe_argument(const Objects<Memory>& objects, Address value) {
    // One more than fits, so that the cut is marked.
    if (auto text = objects.str(value, max_message_bytes + 1)) return *text;
    const std::string type = objects.name_of(objects.type_of(value));
    if (const auto number = objects.integer(value)) {
        if (type == "bool") return *number != 0 ? "True" : "False";
        return std::to_string(*number);
    }
    return type == "NoneType" ? "None" : "<" + type + ">";
}

template <class Memory>
std::string describe_arguments(const Objects<Memory>& objects, Address tuple) {
    constexpr std::size_t max_arguments = 16;
    std::string text;
    const char* separator = "";
    for (const Address item : objects.items(tuple, max_arguments)) {
        text.append(separator).append(describe_argument(objects, item));
        separator = ", ";
    }
    return text;
}

// An OSError leaves its file name out of `args`.
template <class Memory>
std::optional<std::string> describe_os_error(const Objects<Memory>& objects, Address error) {
    if (!objects.is(error, "OSError")) return {};
    const auto number = objects.integer(objects.late_field(error, body::os_error_number));
    const auto reason = objects.str(objects.late_field(error, body::os_error_text), max_message_bytes);
    if (!number || !reason) return {};

    std::string text = "[Errno " + std::to_string(*number) + "] " + *reason;
    if (const auto file = objects.str(objects.late_field(error, body::os_error_file), max_message_bytes)) {
        text += ": '" + *file + "'";
    }
    return text;
}

template <class Memory>
std::string describe(const Objects<Memory>& objects, Address value) {
    if (objects.is(value, TypeFlag::exception)) {
        if (auto text = describe_os_error(objects, value)) return *text;
        return describe_arguments(objects, objects.field(value, body::exception_args));
    }
    if (objects.is(value, TypeFlag::tuple)) return describe_arguments(objects, value);
    return value == 0 || objects.is(value, "NoneType") ? "" : describe_argument(objects, value);
}

}  // namespace detail

// `value` is an exception, or the arguments of one that 3.11 has raised and not yet constructed.
template <class Memory>
std::string message_of(const Objects<Memory>& objects, Address value) {
    return shortened(detail::describe(objects, value), max_message_bytes);
}

}  // namespace rollcall::python
