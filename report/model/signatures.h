// What a message holds, and whether a receive can take that.
#pragma once

#include "model/process.h"

namespace rollcall::model {

Contents contents_of(const Process& process, Portion portion);
Contents contents_of(const Process& process, const Form& form);
// Of a collective. Nothing if the process's log does not have the pattern.
std::optional<Contents> contents_of(const Process& process, std::int64_t bytes, std::uint64_t signature);

// From the best to the worst.
enum class Fit : std::uint8_t { fits, other_sign, other_type };

// Whether even the shortest message of the one starts as the other does. Sizes are not compared.
Fit fit_of(const Contents& sent, const Contents& room);
// Even its shortest message is more than the longest receive holds.
inline bool overflows(const Contents& sent, const Contents& room) {
    return sent.is_known && room.is_known && sent.least > room.most;
}
// The offset in the packed data of the first element that differs, if that is known.
std::optional<std::int64_t> first_difference(const Pattern& one, const Pattern& other);

// "4 x MPI_INT", "2 to 9 x {int32, 3 x float64}"
std::string words(const Contents& contents);

}  // namespace rollcall::model
