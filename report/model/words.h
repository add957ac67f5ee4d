// How calls, their arguments and scopes are put into words.
#pragma once

#include <spdlog/fmt/fmt.h>
#include <spdlog/fmt/ranges.h>

#include <string>
#include <vector>

#include "model/job.h"

namespace rollcall::model {

struct Argument {
    std::string name;
    std::string value;
    bool operator==(const Argument&) const = default;
};

// Those that must agree, or for a message its peers and tags. Peers are given as world ranks.
std::vector<Argument> arguments(const Job& job, const Process& process, const Entry& entry);
// "root 0, MPI_SUM, 8 bytes of float64"
std::string words(const std::vector<Argument>& arguments);

// The file, dataset or attribute that the call names, if any.
std::string subject(const Entry& entry);
// The call as the program made it: an MPI call inside HDF5 goes by the HDF5 call's name.
std::string call_name(const Entry& entry);
std::string call_name(Call call);
// Of a call that is not MPI's.
std::string_view library_name(Call call);
// "H5Fopen frames.h5 > MPI_Bcast". What netCDF calls is left out.
std::string call_chain(const Activity& activity);

// "MPI_COMM_WORLD", "out.h5", "the window from MPI_Win_create at halo.c:12"
std::string scope_name(const Job& job, const ScopeView& scope);
std::string scope_name(const Job& job, const Process& process, format::ScopeNumber number);
std::string scope_name(const Job& job, const Scope& scope);

// "rank 2", "any rank"
std::string peer_name(const Scope* scope, std::int32_t peer);
std::string tag_name(std::int32_t tag);
// "1.5 s", "12 min"
std::string duration(std::uint64_t milliseconds);
// "1 call", "412 calls"
std::string counted(std::uint64_t count, std::string_view noun);
// The parts of a record's or an incident's text.
std::vector<std::string_view> fields(std::string_view text);

}  // namespace rollcall::model
