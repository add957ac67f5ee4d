// How the log's fields are written while another process may be reading them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string_view>

namespace rollcall::format {

// Text in a fixed space.
template <std::size_t N>
struct Text {
    std::array<char, N> bytes{};

    void assign(std::string_view text) {
        const std::size_t size = text.copy(bytes.data(), N - 1);
        bytes[size] = '\0';
    }
    // For paths, whose end says the most.
    void assign_tail(std::string_view text) {
        if (text.size() < N) return assign(text);
        assign(text.substr(text.size() - (N - 1)));
        std::fill_n(bytes.begin(), 3, '.');
    }
    [[nodiscard]] std::string_view view() const { return {bytes.data(), strnlen(bytes.data(), N)}; }
};

// For fields that vouch for what was written before them.
template <class T>
void publish(T& field, T value) {
    std::atomic_ref<T>(field).store(value, std::memory_order_release);
}
template <class T>
T observe(const T& field) {
    return std::atomic_ref<T>(const_cast<T&>(field)).load(std::memory_order_acquire);
}

}  // namespace rollcall::format
