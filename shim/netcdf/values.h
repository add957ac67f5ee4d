// Reads an attribute's values as they will be in the file, whichever C type a rank gave them in.
#pragma once

#include <string>

#include "format/calls.h"

namespace rollcall::netcdf {

// nc_type
inline constexpr int char_type = 2;
inline constexpr int string_type = 12;

// "NC_DOUBLE", or the number of a type that the program defined.
std::string type_name(int type);

// The first few values, and a hash of all.
struct Values {
    std::string shown;
    std::uint64_t hash = 0;
};

// Without a suffix, memory has the file's type. Nothing for a type that the program defined, which may hold padding.
Values describe_values(int type, Suffix in_memory, const void* values, std::size_t count);

}  // namespace rollcall::netcdf
