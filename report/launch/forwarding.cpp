// Hydra and srun pass the whole environment on. Open MPI passes only what it is told to.
#include <unistd.h>

#include <filesystem>

#include "launch/environment.h"

namespace rollcall::launch {

void forward_to_other_hosts(std::vector<std::string>& /*command*/, Variables& /*variables*/) {}

}  // namespace rollcall::launch
