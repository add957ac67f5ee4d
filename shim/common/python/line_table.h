// Decodes a code object's table of lines, in the forms of CPython 3.9, of 3.10, and of 3.11 and later.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>

#include "common/python/layout.h"

namespace rollcall::python {

// Bytecode is counted in units of an opcode and its argument.
inline constexpr int code_unit_bytes = 2;

// Of an instruction's expression, in bytes of its first line. `end` is 0 if it goes on to another, or is not known.
struct Columns {
    std::uint16_t first = 0;
    std::uint16_t end = 0;
};

// Before 3.11. They lie beyond the end of any line.
inline constexpr Columns no_columns_kept{UINT16_MAX, 0};

struct Position {
    int line = 0;  // 0 if the compiler gave the instruction none
    Columns columns;
};

namespace detail {

// The bytes of an entry after its first. Past the table's end they read as 0.
class EntryReader {
  public:
    explicit EntryReader(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

    std::int64_t byte() { return next_ < bytes_.size() ? bytes_[next_++] : 0; }
    // Groups of six bits, lowest first. Bit 6 announces another group.
    std::int64_t number() {
        constexpr int max_groups = 6;
        std::int64_t value = 0;
        for (int group = 0; group < max_groups; ++group) {
            const std::int64_t bits = byte();
            value |= (bits & 0x3F) << (6 * group);
            if ((bits & 0x40) == 0) break;
        }
        return value;
    }
    // Bit 0 is the sign.
    std::int64_t signed_number() {
        const std::int64_t value = number();
        return (value & 1) != 0 ? -(value >> 1) : value >> 1;
    }

  private:
    std::span<const std::uint8_t> bytes_;
    std::size_t next_ = 0;
};

// Forms below these are the short one: the same line, with the form as the first column's upper bits.
enum Form : std::uint8_t { same_line = 10, next_line, line_after_next, no_columns, full, no_location };

inline std::int64_t line_step(int form, EntryReader& entry) {
    if (form == next_line || form == line_after_next) return form - same_line;
    return form == no_columns || form == full ? entry.signed_number() : 0;
}

inline Columns columns(int form, EntryReader& entry) {
    std::int64_t first = 0;
    std::int64_t end = 0;
    if (form == full) {
        const bool one_line = entry.number() == 0;
        first = entry.number() - 1;
        end = one_line ? entry.number() - 1 : 0;
    } else if (form == same_line || form == next_line || form == line_after_next) {
        first = entry.byte();
        end = entry.byte();
    } else if (form != no_columns) {
        const std::int64_t packed = entry.byte();
        first = std::int64_t{form} * 8 + (packed >> 4);
        end = first + (packed & 0xF);
    }
    if (std::min(first, end) < 0 || std::max(first, end) > UINT16_MAX) return {};
    return {static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(end)};
}

inline std::optional<Position> whole_line(std::int64_t line) {
    if (line < 0 || line > std::numeric_limits<int>::max()) return {};
    return Position{static_cast<int>(line), no_columns_kept};
}

// 3.9: pairs of bytes, each a step through the bytecode and then a step to the line that starts there.
inline std::optional<Position> in_increments(std::span<const std::uint8_t> table, std::int64_t line,
                                             std::int64_t byte) {
    for (std::size_t i = 0; i + 1 < table.size() && (byte -= table[i]) >= 0; i += 2) {
        line += static_cast<std::int8_t>(table[i + 1]);
    }
    return whole_line(line);
}

// 3.10: pairs of bytes, each the length of a range of bytecode and the step to that range's line.
inline std::optional<Position> in_ranges(std::span<const std::uint8_t> table, std::int64_t line, std::int64_t byte) {
    constexpr std::int8_t no_line = -128;
    for (std::size_t i = 0; i + 1 < table.size(); i += 2) {
        const auto step = static_cast<std::int8_t>(table[i + 1]);
        if (step != no_line) line += step;
        if ((byte -= table[i]) < 0) return step == no_line ? Position{} : whole_line(line);
    }
    return {};
}

}  // namespace detail

// Of the instruction `unit` code units into the bytecode; nothing if the table does not reach it. The table may be
// garbage.
inline std::optional<Position> position_at(LineTable kind, std::span<const std::uint8_t> table, int first_line,
                                           std::int64_t unit) {
    if (unit < 0) return Position{first_line, {}};
    if (kind == LineTable::increments) return detail::in_increments(table, first_line, unit * code_unit_bytes);
    if (kind == LineTable::ranges) return detail::in_ranges(table, first_line, unit * code_unit_bytes);
    std::int64_t line = first_line;
    for (std::size_t i = 0; i < table.size(); ++i) {
        // Only an entry's first byte has the top bit set.
        if ((table[i] & 0x80) == 0) continue;
        const int form = (table[i] >> 3) & 0xF;
        detail::EntryReader entry(table.subspan(i + 1));
        line += detail::line_step(form, entry);

        unit -= (table[i] & 7) + 1;
        if (unit >= 0) continue;
        if (form == detail::no_location) return Position{};
        if (line < 0 || line > std::numeric_limits<int>::max()) return {};
        return Position{static_cast<int>(line), detail::columns(form, entry)};
    }
    return {};
}

}  // namespace rollcall::python
