// Turns the code points of a Python str into valid UTF-8.
#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace rollcall::python {

namespace detail {

// The smallest code point that needs as many bytes as the index.
inline constexpr char32_t first_of_length[] = {0, 0, 0x80, 0x800, 0x10000};

constexpr bool is_surrogate(char32_t point) { return point >= 0xD800 && point <= 0xDFFF; }
constexpr bool is_encodable(char32_t point) { return point <= 0x10FFFF && !is_surrogate(point); }

inline void append_utf8(std::string& text, char32_t point) {
    int length = 1;
    while (length < 4 && point >= first_of_length[length + 1]) ++length;
    const char32_t lead = length == 1 ? 0 : 0xFF00 >> length;
    int shift = 6 * (length - 1);
    text += static_cast<char>(lead | point >> shift);
    while ((shift -= 6) >= 0) text += static_cast<char>(0x80 | (point >> shift & 0x3F));
}

// In an ASCII locale Python keeps each byte of a UTF-8 file name as U+DC00 plus the byte (PEP 383). Returns how many
// such escapes at the start of `points` spell one valid character, or 0.
inline std::size_t escaped_character_length(std::u32string_view points) {
    if (points[0] >> 8 != 0xDC) return 0;
    const auto length = static_cast<std::size_t>(std::countl_one(static_cast<unsigned char>(points[0])));
    if (length < 2 || length > 4 || length > points.size()) return 0;

    char32_t point = points[0] & (0x7F >> length);
    for (const char32_t escape : points.substr(1, length - 1)) {
        if (escape < 0xDC80 || escape > 0xDCBF) return 0;
        point = point << 6 | (escape & 0x3F);
    }
    return point >= first_of_length[length] && is_encodable(point) ? length : 0;
}

}  // namespace detail

// A surrogate that is part of no character is spelled as in a Python traceback: `\udce9`.
inline std::string to_utf8(std::u32string_view points) {
    std::string text;
    while (!points.empty()) {
        const char32_t point = points[0];
        const std::size_t escapes = detail::escaped_character_length(points);
        if (escapes != 0) {
            for (const char32_t escape : points.substr(0, escapes)) text += static_cast<char>(escape);
        } else if (detail::is_surrogate(point)) {
            text += "\\u";
            for (int shift = 12; shift >= 0; shift -= 4) text += "0123456789abcdef"[point >> shift & 0xF];
        } else {
            detail::append_utf8(text, detail::is_encodable(point) ? point : U'\uFFFD');
        }
        points.remove_prefix(escapes != 0 ? escapes : 1);
    }
    return text;
}

// Cuts between characters, to at most `max_bytes` with the "..." that marks the cut.
inline std::string shortened(std::string text, std::size_t max_bytes) {
    constexpr std::string_view mark = "...";
    if (text.size() <= max_bytes) return text;
    std::size_t end = max_bytes - mark.size();
    while (end > 0 && (text[end] & 0xC0) == 0x80) --end;
    text.resize(end);
    return text.append(mark);
}

}  // namespace rollcall::python
