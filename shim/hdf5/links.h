// Tells when a name may lead out of a parallel file, through an external link or a mount point.
#pragma once

#include "hdf5/describe.h"
#include "hdf5/objects.h"

namespace rollcall::hdf5 {

// Whether the operation may end in a file that the other ranks do not have open, and so need not be collective.
// The file is not read: under collective metadata reads that would communicate.
bool may_leave_file(const Library& library, const Operation& operation, const Target& target);

// Whether the object that the operation has opened or created is in another file than its location.
bool has_left_file(const Operation& operation, const Target& target, Route& route);

// Stands for every file that is reached from this one. Calls there are logged, and not compared.
const std::shared_ptr<File>& files_beyond(const Held& held, File& file);

// Set while the calling thread iterates over a group that may be in another file.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local bool iteration_may_leave_file = false;

}  // namespace rollcall::hdf5
