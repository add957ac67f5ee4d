// Puts a call's arguments into words, and into the hashes that ranks compare.
#pragma once

#include "netcdf/file.h"
#include "process/arguments.h"

namespace rollcall::netcdf {

struct Description {
    std::string text;             // the name of what the call is about, then "key=value" fields
    std::uint64_t subject = 0;    // a hash of what it is about
    std::uint64_t arguments = 0;  // of that, and of all else that must agree but an attribute's values
    std::uint64_t values = 0;
};

// `words` are the call's arguments, and `group` is the one that its id names.
Description describe(Call call, Word* words, const File& file, int group);

}  // namespace rollcall::netcdf
