// Names that both a finding's summary and its rows use.
#pragma once

#include <string>

namespace rollcall::wording {

// "SIGSEGV", or "a signal" for 0.
std::string signal_name(int signal);

// What closed a file that the script did not.
inline std::string closer_name(bool at_shutdown) { return at_shutdown ? "Python's shutdown" : "the garbage collector"; }

// Whether the user's call is more than another spelling of MPI's, as `comm.bcast` is of MPI_Bcast.
bool hides(std::string_view called, std::string_view beneath);
// "vec.norm (MPI_Allreduce)", or only the latter.
std::string as_called(const std::string& called, const std::string& beneath);

bool is_fortran_file(std::string_view file);

}  // namespace rollcall::wording
