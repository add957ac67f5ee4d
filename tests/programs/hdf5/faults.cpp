// usage: faults name | destructor | fixed
// Mistakes through HDF5's C++ interface.
#define OMPI_SKIP_MPICXX
#include <H5Cpp.h>

#include <string>

int main(int argc, char** argv) {
    const std::string chosen = argv[1];
    int rank = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    H5::FileAccPropList access;
    H5Pset_fapl_mpio(access.getId(), MPI_COMM_WORLD, MPI_INFO_NULL);
    H5::H5File file("out.h5", H5F_ACC_TRUNC, H5::FileCreatPropList::DEFAULT, access);  // opened
    access.close();
    file.createGroup("part" + std::to_string(chosen == "name" ? rank : 0));  // name
    if (chosen != "destructor") file.close();
    MPI_Finalize();
}  // destructor
