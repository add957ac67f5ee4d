// The hashes that name scopes and summarise sequences. They are part of the log format.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace rollcall {

constexpr std::uint64_t mix(std::uint64_t a, std::uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a ^ 0x9e3779b97f4a7c15U) * (b ^ 0xd1b54a32d192ed03U);
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64U);
}

inline std::uint64_t hash_text(std::string_view text, std::uint64_t seed = 0) {
    std::uint64_t hash = mix(seed, text.size());
    for (; text.size() >= 8; text.remove_prefix(8)) {
        std::uint64_t word = 0;
        std::memcpy(&word, text.data(), 8);
        hash = mix(hash, word);
    }
    for (const char c : text) hash = mix(hash, static_cast<unsigned char>(c));
    return hash;
}

}  // namespace rollcall
