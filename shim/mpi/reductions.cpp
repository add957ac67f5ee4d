// The table in the standard's section "Predefined Reduction Operations".
#include "mpi/reductions.h"

#include "format/terms.h"
#include "mpi/query.h"

namespace rollcall::mpi {

TypeName predefined_name(Word type) {
    TypeName name;
    int length = 0;
    query::type_get_name(type, name.bytes.data(), &length);
    return name.view().starts_with("MPI_") ? name : TypeName();
}

bool operation_applies(std::size_t operation, std::string_view type) {
    const auto is = [&](auto... names) { return ((format::reduction_names[operation] == names) || ...); };
    const auto says = [&](auto... parts) { return ((type.find(parts) != std::string_view::npos) || ...); };
    const bool orders = is("MPI_MAX", "MPI_MIN");
    const bool computes = is("MPI_SUM", "MPI_PROD");
    const bool logical = is("MPI_LAND", "MPI_LOR", "MPI_LXOR");
    const bool bitwise = is("MPI_BAND", "MPI_BOR", "MPI_BXOR");
    const bool locates = is("MPI_MINLOC", "MPI_MAXLOC");

    if (is("MPI_REPLACE", "MPI_NO_OP")) return true;
    if (type.starts_with("MPI_2") || (type.ends_with("_INT") && type != "MPI_INT" && !says("LONG_LONG")))
        return locates;
    if (says("COMPLEX")) return computes;
    if (says("FLOAT", "DOUBLE", "REAL")) return orders || computes;
    if (says("BOOL", "LOGICAL")) return logical;
    if (type == "MPI_BYTE") return bitwise;
    if (type == "MPI_PACKED") return false;
    if (says("INTEGER")) return orders || computes || bitwise;
    // The standard leaves out MPI_CHAR, but every MPI takes it for an integer.
    return !locates;
}

}  // namespace rollcall::mpi
