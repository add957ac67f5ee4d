// Hydra and srun pass the whole environment on. Open MPI passes only what it is told to.
#include <cstdlib>

#include "launch/environment.h"

namespace rollcall::launch {

void forward_to_other_hosts(Variables& variables) {
    std::string names = "ROLLCALL_*";
    for (const auto& [name, value] : variables) {
        if (!name.starts_with("ROLLCALL_")) names += "," + name;
    }
    // For Open MPI 4, where the preload arranges it inside mpirun: see shim/watchdog/orterun.cpp.
    variables["ROLLCALL_RUN_FORWARD"] = names;
    // Open MPI 5 takes these patterns besides any -x, --tune or mca_base_env_list.
    constexpr const char* patterns = "PMIX_MCA_pmdl_ompi_include_envars";
    const char* before = std::getenv(patterns);
    variables[patterns] = std::string(before != nullptr ? before : "OMPI_*,OPAL_*") + "," + names;
}

}  // namespace rollcall::launch
