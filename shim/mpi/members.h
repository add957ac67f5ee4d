// The world ranks of a communicator or group.
#pragma once

#include <optional>
#include <vector>

#include "mpi/state.h"

namespace rollcall::mpi {

// Nothing for a communicator that reaches into another job. For a new one, `origin` stands for the call that made it.
std::optional<format::Members> members_of_communicator(State& state, Word communicator, std::uint64_t origin = 0);
std::optional<format::Members> members_of_group(State& state, Word group);
// The ranks in `to` of the members of `group`.
std::vector<std::int32_t> translate_group(Word group, Word to);

}  // namespace rollcall::mpi
