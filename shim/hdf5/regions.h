// Who wrote where in a parallel HDF5 file.
#pragma once

#include "hdf5/objects.h"

namespace rollcall::hdf5 {

// After a read or write in a parallel file has succeeded.
void note_selections(const format::Record& call, std::span<Object* const> datasets, Route& route) noexcept;

}  // namespace rollcall::hdf5
