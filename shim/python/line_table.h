// Decodes a code object's location table (`co_linetable`, CPython 3.11 and later).
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

namespace rollcall::python {

// Bytecode is counted in units of an opcode and its argument.
inline constexpr int code_unit_bytes = 2;

namespace detail {

// A signed number in groups of six bits, lowest first. Bit 6 announces another group; the result's bit 0 is the sign.
inline std::int64_t signed_varint(std::span<const std::uint8_t> bytes) {
    constexpr std::size_t max_groups = 6;
    std::int64_t value = 0;
    for (std::size_t i = 0; i < bytes.size() && i < max_groups; ++i) {
        value |= std::int64_t{bytes[i] & 0x3F} << (6 * i);
        if ((bytes[i] & 0x40) == 0) break;
    }
    return (value & 1) != 0 ? -(value >> 1) : value >> 1;
}

}  // namespace detail

// The line of the instruction `unit` code units into the bytecode: 0 if the compiler gave it none, and nothing if the
// table does not reach it. The table may be garbage.
inline std::optional<int> line_at(std::span<const std::uint8_t> table, int first_line, std::int64_t unit) {
    enum Form { same_line = 10, next_line, line_after_next, no_columns, full, no_location };
    if (unit < 0) return first_line;

    std::int64_t line = first_line;
    for (std::size_t i = 0; i < table.size(); ++i) {
        // Only an entry's first byte has the top bit set, so columns are skipped without being decoded.
        if ((table[i] & 0x80) == 0) continue;
        const int form = (table[i] >> 3) & 0xF;
        if (form == next_line || form == line_after_next) line += form - same_line;
        if (form == no_columns || form == full) line += detail::signed_varint(table.subspan(i + 1));

        unit -= (table[i] & 7) + 1;
        if (unit >= 0) continue;
        if (form == no_location) return 0;
        if (line < 0 || line > std::numeric_limits<int>::max()) return {};
        return static_cast<int>(line);
    }
    return {};
}

}  // namespace rollcall::python
