// The exports that mark each library.
#include "paths/origin.h"

#include "loader/dynamic_section.h"

namespace rollcall {
namespace {

// Open MPI is split into plugins, each of which exports a component named after its file, and the libraries they share.
bool is_part_of_open_mpi(const Module& module) {
    const std::string file = module.loaded_name.substr(module.loaded_name.rfind('/') + 1);
    if (file.starts_with("libmca_common_") || defines(module, "opal_progress")) return true;
    return file.starts_with("mca_") && defines(module, file.substr(0, file.find('.')) + "_component");
}

}  // namespace

Origin origin_of(const Module& module) {
    if (defines(module, "PyEval_EvalCode")) return Origin::interpreter;
    // Whatever else was linked into the program, its code is there too.
    if (module.loaded_name.empty()) return Origin::program;
    if (defines(module, "rollcall_hdf5_observer_4") || defines(module, "rollcall_connector")) return Origin::rollcall;
    if (defines(module, "PMPI_Comm_rank") || is_part_of_open_mpi(module)) return Origin::mpi;
    return defines(module, "H5Iget_type") ? Origin::hdf5 : Origin::program;
}

}  // namespace rollcall
