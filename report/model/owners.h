// Tells the user's own code from the libraries that make calls on its behalf.
#pragma once

#include <string_view>

#include "model/sites.h"

namespace rollcall::model {

// `libraries` is the value of ROLLCALL_LIBRARIES.
Owner owner_of(const Site& frame, std::string_view libraries);

// Code that only starts a program or hands a call on: the language's runtime, and the bindings of MPI and HDF5.
bool is_scaffolding(std::string_view module);
bool is_scaffolding(const Site& frame);

// By the name of its file.
bool is_known_library(std::string_view module);

}  // namespace rollcall::model
