// Reads Python's built-in values out of memory that may hold anything.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/python/layout.h"
#include "common/python/text.h"

namespace rollcall::python {

// Bits of `tp_flags`. Those that name a built-in type are inherited by its subclasses.
enum class TypeFlag : std::uint64_t {
    heap_type = 1U << 9,
    integer = 1U << 24,
    tuple = 1U << 26,
    bytes = 1U << 27,
    str = 1U << 28,
    exception = 1U << 30,
};

// Each reader checks the object's type first, and accepts a null address.
template <class Memory>
class Objects {
  public:
    Objects(const Layout& layout, Memory memory) : layout_(layout), memory_(memory) {}

    // 0 if `base` is null or the memory cannot be read, so that a chain of loads needs one check, at its end.
    template <class T = Address>
    [[nodiscard, gnu::always_inline]] T load(Address base, std::ptrdiff_t offset) const {
        T value{};
        return base != 0 && memory_.read(base + offset, &value, sizeof value) ? value : T{};
    }

    // `offset` is one of `body`.
    template <class T = Address>
    [[nodiscard]] T field(Address object, int offset) const {
        return load<T>(object, layout_.object_header + offset);
    }

    // For the fields of an exception that come after `args`.
    [[nodiscard]] Address late_field(Address exception, int offset) const {
        return field(exception, layout_.exception_notes ? offset : offset - int{sizeof(Address)});
    }

    [[nodiscard]] Address type_of(Address object) const { return field(object, body::type); }

    [[nodiscard]] bool has_flag(Address type, TypeFlag flag) const {
        return (field<std::uint64_t>(type, body::type_flags) & static_cast<std::uint64_t>(flag)) != 0;
    }

    [[nodiscard]] bool is(Address object, TypeFlag flag) const { return has_flag(type_of(object), flag); }

    // For the built-in types that have no flag. A class that only borrows the name is a heap type.
    [[nodiscard]] bool is(Address object, std::string_view builtin) const {
        Address type = type_of(object);
        for (int depth = 0; type != 0 && depth < max_bases; ++depth, type = field(type, body::type_base)) {
            if (!has_flag(type, TypeFlag::heap_type) && name_of(type, builtin.size() + 1) == builtin) return true;
        }
        return false;
    }

    [[nodiscard]] std::string name_of(Address type, std::size_t max_bytes = 200) const {
        const Address name = field(type, body::type_name);
        // Byte by byte, because the page after the terminator may be unmapped. Escaped, because it may not be UTF-8.
        std::u32string points;
        for (std::size_t i = 0; i < max_bytes; ++i) {
            const char32_t byte = load<std::uint8_t>(name, static_cast<std::ptrdiff_t>(i));
            if (byte == 0) break;
            points += byte < 0x80 ? byte : 0xDC00 + byte;
        }
        return to_utf8(points);
    }

    // The first `max_points` code points, as UTF-8.
    [[nodiscard]] std::optional<std::string> str(Address object, std::size_t max_points) const {
        if (!is(object, TypeFlag::str)) return {};
        const std::uint32_t state = field<std::uint32_t>(object, body::str_state) >> layout_.str.kind_bit;
        const std::size_t width = state & 7;
        const bool compact = (state & 8) != 0;
        const bool ascii = (state & 16) != 0;
        if (width != 1 && width != 2 && width != 4) return {};

        // An instance of a subclass is not compact: it points to its characters.
        const Address data = compact ? object + (ascii ? layout_.str.ascii_data : layout_.str.other_data)
                                     : load(object, layout_.str.other_data);
        const std::size_t length = std::min(field<std::size_t>(object, body::size), max_points);
        const auto raw = block(data, length * width);
        if (!raw) return {};

        std::u32string points(length, 0);
        for (std::size_t i = 0; i < length; ++i) std::memcpy(&points[i], &(*raw)[i * width], width);
        return to_utf8(points);
    }

    // The first `max_bytes` bytes.
    [[nodiscard]] std::optional<std::vector<std::uint8_t>> bytes(Address object, std::size_t max_bytes) const {
        if (!is(object, TypeFlag::bytes)) return {};
        return block(object + layout_.object_header + body::bytes_data,
                     std::min(field<std::size_t>(object, body::size), max_bytes));
    }

    // Nothing for a magnitude of 2**60 or more.
    [[nodiscard]] std::optional<std::int64_t> integer(Address object) const {
        if (!is(object, TypeFlag::integer)) return {};
        const auto size = field<std::int64_t>(object, body::size);
        const auto bits = static_cast<std::uint64_t>(size);
        const bool negative = layout_.tagged_ints ? (bits & 3) == 2 : size < 0;
        const std::uint64_t digits = layout_.tagged_ints ? bits >> 3 : (negative ? -bits : bits);
        if (digits > 2) return {};

        constexpr int digit_bits = 30;
        std::int64_t value = 0;
        for (int i = static_cast<int>(digits) - 1; i >= 0; --i) {
            value = value << digit_bits | field<std::uint32_t>(object, body::int_digits + 4 * i);
        }
        return negative ? -value : value;
    }

    // The first `max_items` items of a tuple.
    [[nodiscard]] std::vector<Address> items(Address object, std::size_t max_items) const {
        if (!is(object, TypeFlag::tuple)) return {};
        std::vector<Address> items(std::min(field<std::size_t>(object, body::size), max_items));
        for (std::size_t i = 0; i < items.size(); ++i)
            items[i] = load(object + i * sizeof(Address), layout_.tuple_items);
        return items;
    }

  private:
    static constexpr int max_bases = 32;

    [[nodiscard]] std::optional<std::vector<std::uint8_t>> block(Address from, std::size_t size) const {
        std::vector<std::uint8_t> block(size);
        if (size != 0 && (from == 0 || !memory_.read(from, block.data(), size))) return {};
        return block;
    }

    const Layout& layout_;
    Memory memory_;
};

}  // namespace rollcall::python
