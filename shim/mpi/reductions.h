// Which predefined operations apply to which predefined datatypes.
#pragma once

#include "format/fields.h"
#include "process/arguments.h"

namespace rollcall::mpi {

using TypeName = format::Text<256>;

// Empty for a derived type.
TypeName predefined_name(Word type);

// `operation` is a place in `format::reduction_names`, and `type` the name that MPI gives a predefined datatype.
bool operation_applies(std::size_t operation, std::string_view type);

}  // namespace rollcall::mpi
