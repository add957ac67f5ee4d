// Takes structs out of bytes that may be too few, too many, or not aligned.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace rollcall::load {

// What the bytes lack is zero.
template <class T>
T read_struct(std::string_view bytes) {
    T value;
    std::memset(static_cast<void*>(&value), 0, sizeof(T));
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
    return value;
}

// Empty unless all the rows are inside the bytes.
template <class T>
std::vector<T> read_rows(std::string_view bytes, std::uint64_t offset, std::uint64_t count, std::uint64_t row_size) {
    // No release has had rows so short, and a damaged log could ask for any amount of memory with them.
    if (2 * row_size < sizeof(T) || offset > bytes.size() || count * row_size > bytes.size() - offset) return {};
    std::vector<T> rows;
    rows.reserve(count);
    for (std::uint64_t row = 0; row < count; ++row) {
        rows.push_back(read_struct<T>(bytes.substr(offset + row * row_size, row_size)));
    }
    return rows;
}

}  // namespace rollcall::load
