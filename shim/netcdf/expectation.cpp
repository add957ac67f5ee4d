// Searches the code after a call for x86-64's three ways to compare with a constant. Instructions are not told apart:
// other bytes next to never spell such a comparison with a status.
#include "netcdf/expectation.h"

#include <cstring>
#include <optional>

#include "loader/modules.h"

namespace rollcall::netcdf {
namespace {

// Of the ModRM byte and of the index and the displacement that it calls for.
std::size_t operand_size(const std::uint8_t* operand) {
    const unsigned mode = operand[0] >> 6U;
    const unsigned base = operand[0] & 7U;
    if (mode == 3) return 1;
    const std::size_t displacement = mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0;
    return 1 + (base == 4 ? 1 : 0) + displacement;
}

std::optional<int> compared_constant(const std::uint8_t* code) {
    constexpr std::uint8_t with_eax = 0x3d;
    constexpr std::uint8_t with_word = 0x81;
    constexpr std::uint8_t with_byte = 0x83;
    const bool compares = (code[0] == with_word || code[0] == with_byte) && (code[1] >> 3U & 7U) == 7;
    if (code[0] != with_eax && !compares) return std::nullopt;
    const std::uint8_t* constant = code + 1 + (compares ? operand_size(code + 1) : 0);
    if (code[0] == with_byte) return static_cast<std::int8_t>(*constant);
    int word = 0;
    std::memcpy(&word, constant, sizeof(word));
    return word;
}

}  // namespace

bool expects(Caller caller, int status) {
    constexpr std::size_t reach = 24;
    constexpr std::size_t longest_instruction = 15;
    const std::uintptr_t after = caller.return_address();
    if (!bias_of_code(after) || !bias_of_code(after + reach + longest_instruction)) return false;
    for (std::size_t at = 0; at < reach; ++at) {
        if (compared_constant(reinterpret_cast<const std::uint8_t*>(after + at)) == status) return true;
    }
    return false;
}

}  // namespace rollcall::netcdf
